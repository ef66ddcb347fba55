package dev.serai.http;

import dev.serai.admin.AdminContext;
import dev.serai.admin.RepairJobs;
import dev.serai.camel.PublishRouteProducer;
import dev.serai.config.store.ConfigurationStore;
import dev.serai.event.Limits;
import dev.serai.metrics.BusMetrics;
import dev.serai.metrics.JvmMetrics;
import dev.serai.publish.PublishCounters;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a running bus that the gateway and the API use.
 *
 * @param name the name of the bus
 * @param namedStore whether the user has configured a store, which is then known to outlive this instance
 * @param maxPublishBytes the maximum memory that all publish requests in flight may hold together
 * @param jvmMetrics null unless the bus runs in the launcher
 */
public record ListenerContext(
        String name,
        AdminContext admin,
        RepairJobs repairs,
        ConfigurationStore configuration,
        boolean namedStore,
        long maxPublishBytes,
        PublishRouteProducer publishRoute,
        PublishCounters counters,
        BusMetrics metrics,
        @Nullable JvmMetrics jvmMetrics,
        Supplier<Optional<String>> whyNotReady,
        Supplier<Optional<String>> whyUnhealthy) {
    public Limits limits() {
        return admin.limits();
    }
}
