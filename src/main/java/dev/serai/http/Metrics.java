package dev.serai.http;

import dev.serai.publish.Refusals;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Locale;

/** The bus's counters in Prometheus's text format. They name no namespace, because any reader sees them. */
final class Metrics {
    static final String MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    Metrics(Served bus) {
        for (Refusals.Reason reason : Refusals.Reason.values()) {
            FunctionCounter.builder("serai.refusals", bus.refusals(), refusals -> (double) refusals.total(reason))
                    .description("Messages that were not published")
                    .tag("reason", reason.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                    .register(registry);
        }
        FunctionCounter.builder("serai.validation.warnings", bus.admission(), admission -> (double) admission.warned())
                .description("Events that were admitted in spite of their schema")
                .register(registry);
    }

    String scrape() {
        return registry.scrape();
    }
}
