package dev.serai.metrics;

import static dev.serai.metrics.Metric.counter;
import static dev.serai.metrics.Metric.flag;
import static dev.serai.metrics.Metric.gauge;
import static dev.serai.metrics.Metric.sample;

import dev.serai.admin.SubscriptionLag;
import dev.serai.admin.SubscriptionReport;
import dev.serai.delivery.SubscriptionStatus;
import io.micrometer.core.instrument.Tags;
import java.util.List;

/** The metrics that have a series for each subscription. Each one adds 10,000 lines to the scrape of the largest bus. */
final class SubscriptionMetrics {
    private SubscriptionMetrics() {}

    static List<Metric> of(List<SubscriptionLag> lags) {
        List<SubscriptionReport> reports =
                lags.stream().map(SubscriptionLag::report).toList();
        return List.of(
                counter(
                        "deliveries",
                        "Events by how they were settled, and attempts that were retried or halted",
                        reports,
                        report -> report.status().counts().entrySet().stream()
                                .flatMap(count -> sample(
                                        tags(report)
                                                .and("outcome", count.getKey().label()),
                                        count.getValue()))),
                counter(
                        "attempts",
                        "Requests to the subscriber that were started",
                        reports,
                        report -> sample(tags(report), report.status().requests())),
                gauge(
                        "lag.records",
                        "Records that the subscription has not passed",
                        lags,
                        lag -> sample(tags(lag.report()), lag.total().records())),
                gauge(
                        "lag.seconds",
                        "The age of the subscription's oldest unsettled record",
                        lags,
                        lag -> sample(tags(lag.report()), lag.total().seconds())),
                gauge(
                        "circuit.open",
                        "1 while the subscription's circuit breaker is open",
                        reports,
                        report -> flag(tags(report), report.status().state() == SubscriptionStatus.State.CIRCUIT_OPEN)),
                gauge(
                        "state",
                        "Always 1, with the subscription's state as a label",
                        reports,
                        report -> sample(
                                tags(report)
                                        .and("state", report.status().state().label()),
                                1)));
    }

    private static Tags tags(SubscriptionReport report) {
        return Tags.of(
                "namespace",
                report.subscription().namespace(),
                "subscription",
                report.subscription().name());
    }
}
