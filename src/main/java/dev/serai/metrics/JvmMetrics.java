package dev.serai.metrics;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Micrometer's meters for the JVM and its process. The launcher binds this bean so that {@code /metrics} has them, and a host application
 * reports its JVM itself. The first scrape creates the meters, because loading them would slow the start. Thread-safe.
 */
public final class JvmMetrics {
    private @Nullable PrometheusMeterRegistry registry;

    /** Returns the meters in Prometheus's text format. */
    public synchronized String scrape() {
        if (registry == null) {
            registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            for (MeterBinder binder : List.of(
                    new JvmMemoryMetrics(),
                    new JvmGcMetrics(),
                    new JvmThreadMetrics(),
                    new ProcessorMetrics(),
                    new FileDescriptorMetrics(),
                    new UptimeMetrics())) {
                binder.bindTo(registry);
            }
        }
        return registry.scrape();
    }
}
