package dev.serai.http.api;

import dev.serai.admin.SubscriptionReport;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.ClientSpec;
import dev.serai.deadletter.RenewalStatus;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.history.Outcome;
import dev.serai.http.ListenerContext;
import dev.serai.publish.PublishCounters;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Locale;

/** The operation {@code /metrics}. It reports the bus's own counters and those of the caller's namespace, in Prometheus's text format. */
record MetricsOperation(ListenerContext bus) {
    ApiOperation operation() {
        return new ApiOperation(
                OperationSpec.of(
                                "getMetrics",
                                HttpMethod.GET,
                                "/metrics",
                                ClientSpec.Role.READ,
                                "Gets the metrics of this instance")
                        .returns(200, "The metrics", new OperationSpec.Body("text/plain", "PrometheusText")),
                call -> call.reply(200, "text/plain; version=0.0.4; charset=utf-8", scrape(call.namespace())));
    }

    /** The counts are kept by the code that produces them, so each scrape copies them into a new registry. */
    private String scrape(String namespace) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            addBusMetrics(registry, namespace);
            List<Subscription> subscriptions = bus.admin().catalog().subscriptions().stream()
                    .filter(subscription -> subscription.namespace().equals(namespace))
                    .toList();
            SubscriptionReport.of(bus.admin(), subscriptions)
                    .forEach(report -> addSubscriptionMetrics(registry, report));
            return registry.scrape();
        } finally {
            registry.close();
        }
    }

    private void addBusMetrics(MeterRegistry registry, String namespace) {
        for (PublishCounters.RefusalReason reason : PublishCounters.RefusalReason.values()) {
            Tags tags = Tags.of("reason", reason.name().toLowerCase(Locale.ROOT).replace('_', '-'));
            counter(
                    registry,
                    "refusals",
                    "Messages that were not published",
                    tags,
                    bus.counters().total(reason));
        }
        counter(
                registry,
                "published",
                "Events that were stored or delivered inline",
                Tags.of("namespace", namespace),
                bus.counters().published(namespace));
        counter(
                registry,
                "validation.warnings",
                "Events that were admitted although they violate their schema",
                Tags.empty(),
                bus.validationWarnings().sum());
        gauge(
                registry,
                "resources.stale",
                "1 while the resource files hold an edit that was refused",
                Tags.empty(),
                bus.configuration().isStale() ? 1 : 0);
        bus.admin()
                .deadLetters()
                .renewal()
                .filter(renewal -> !renewal.equals(RenewalStatus.UNKNOWN))
                .ifPresent(renewal -> gauge(
                        registry,
                        "dead.letter.renewal.failing",
                        "1 while dead letters in SQS cannot be stored again, and so may expire",
                        Tags.empty(),
                        renewal.failure() != null ? 1 : 0));
        SubscriptionStatus malformed = bus.admin().delivery().malformedStatus().join();
        counter(
                registry,
                "malformed",
                "Records in engines that were dead-lettered without a subscription",
                Tags.empty(),
                malformed.counts().getOrDefault(Outcome.DEAD_LETTERED, 0L));
    }

    private void addSubscriptionMetrics(MeterRegistry registry, SubscriptionReport report) {
        Tags tags = Tags.of(
                "namespace",
                report.subscription().namespace(),
                "subscription",
                report.subscription().name());
        SubscriptionStatus status = report.status();
        status.counts()
                .forEach((outcome, count) -> counter(
                        registry,
                        "deliveries",
                        "Events by how they were settled, and attempts that were retried or halted",
                        tags.and("outcome", outcome.label()),
                        count));
        counter(registry, "attempts", "Requests to the subscriber that were started", tags, status.requests());
        gauge(registry, "lag.records", "Records that the subscription has not passed", tags, report.lag());
        gauge(
                registry,
                "lag.seconds",
                "The age of the subscription's oldest event in memory",
                tags,
                report.lagSeconds(bus.admin().clock().instant()));
        gauge(
                registry,
                "circuit.open",
                "1 while the subscription's circuit breaker is open",
                tags,
                status.state() == SubscriptionStatus.State.CIRCUIT_OPEN ? 1 : 0);
        gauge(
                registry,
                "state",
                "Always 1, with the subscription's state as a label",
                tags.and("state", status.state().label()),
                1);
    }

    private static void counter(MeterRegistry registry, String name, String description, Tags tags, long value) {
        Counter.builder("serai." + name)
                .description(description)
                .tags(tags)
                .register(registry)
                .increment((double) value);
    }

    private static void gauge(MeterRegistry registry, String name, String description, Tags tags, long value) {
        Gauge.builder("serai." + name, () -> value)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
