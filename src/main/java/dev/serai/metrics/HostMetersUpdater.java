package dev.serai.metrics;

import dev.serai.concurrent.LogThrottle;
import dev.serai.concurrent.Threads;
import dev.serai.concurrent.TimedQuery;
import dev.serai.json.SafeText;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the meters in the host's registries up to date, and removes them when it is closed. It collects on a timer, because a registry
 * reads its meters one by one and on threads that must not wait for a broker. Thread-safe.
 */
public final class HostMetersUpdater implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HostMetersUpdater.class);
    private static final Duration COLLECTION_TIMEOUT = Duration.ofSeconds(10);

    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("serai-metrics"));
    private final LogThrottle logThrottle = new LogThrottle();
    private final List<HostMeters> meters;
    private final TimedQuery<List<Metric>> collection;

    /** A registry that is part of a composite one among {@code registries} gets the meters through that one. The tasks of {@code workers} may block. */
    public HostMetersUpdater(Set<MeterRegistry> registries, String bus, BusMetrics metrics, Executor workers) {
        this.meters = registries.stream()
                .filter(registry -> registries.stream()
                        .noneMatch(other -> other instanceof CompositeMeterRegistry composite
                                && composite.getRegistries().contains(registry)))
                .map(registry -> new HostMeters(registry, bus))
                .toList();
        this.collection = new TimedQuery<>(metrics::collectAll, workers, COLLECTION_TIMEOUT);
    }

    public void start(Duration interval) {
        timer.scheduleWithFixedDelay(this::collectAndUpdate, 0, interval.toNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public synchronized void close() {
        timer.shutdownNow();
        meters.forEach(each -> each.update(List.of()));
    }

    private void collectAndUpdate() {
        try {
            update(collection.ask().join());
        } catch (RuntimeException e) {
            if (!timer.isShutdown() && logThrottle.shouldLog()) {
                LOG.warn("The host's meter registry cannot be updated: {}", SafeText.of(e));
            }
        }
    }

    private synchronized void update(Optional<List<Metric>> collected) {
        if (!timer.isShutdown()) {
            meters.forEach(each -> collected.ifPresentOrElse(each::update, each::removeGauges));
        }
    }
}
