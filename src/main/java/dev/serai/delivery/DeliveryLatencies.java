package dev.serai.delivery;

import dev.serai.concurrent.LatencyHistogram;

/**
 * The latencies of one namespace's deliveries. Histograms for each subscription would make a scrape several times as large.
 *
 * @param attempts from the start of a request until its reply or failure
 * @param endToEnd from when an engine stored an event until a subscriber accepted it
 */
public record DeliveryLatencies(LatencyHistogram attempts, LatencyHistogram endToEnd) {
    public DeliveryLatencies() {
        this(new LatencyHistogram(), new LatencyHistogram());
    }

    void add(DeliveryLatencies other) {
        attempts.add(other.attempts);
        endToEnd.add(other.endToEnd);
    }
}
