package dev.serai.delivery;

import java.util.HashMap;
import java.util.Map;

/** The latencies of all shards, and what they use of the {@link DeliveryLimits}. The shards add their parts one after another. */
public final class DeliveryStatistics {
    private final Map<String, DeliveryLatencies> latencies = new HashMap<>();
    private final DeliveryLimits limits;
    long bytes;
    long connections;
    long threads;

    DeliveryStatistics(DeliveryLimits limits) {
        this.limits = limits;
    }

    public DeliveryLatencies latencies(String namespace) {
        return latencies.computeIfAbsent(namespace, unused -> new DeliveryLatencies());
    }

    public DeliveryLimits limits() {
        return limits;
    }

    public long bytes() {
        return bytes;
    }

    /** Returns the number of connections that carry a request. */
    public long connections() {
        return connections;
    }

    public long threads() {
        return threads;
    }
}
