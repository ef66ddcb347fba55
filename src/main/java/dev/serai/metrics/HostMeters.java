package dev.serai.metrics;

import dev.serai.concurrent.LatencyHistogram;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The meters of a bus in one registry of the host. A meter lives for as long as each update has a sample for it, so the meters of a removed
 * subscription go, and so does a gauge whose value is unknown. Not thread-safe, but the registry may read the meters on any thread.
 */
final class HostMeters {
    private record Key(String name, Tags tags) {}

    private static final class Series {
        private @Nullable Meter meter;
        private volatile double value;

        /** What a timer has been given so far. */
        private @Nullable LatencyHistogram recorded;

        private boolean sampled;
    }

    private final MeterRegistry registry;
    private final Tags busTags;
    private final Map<Key, Series> series = new HashMap<>();

    /** The bus's name is a tag of every meter, because several buses can share a registry. */
    HostMeters(MeterRegistry registry, String bus) {
        this.registry = registry;
        this.busTags = Tags.of("bus", bus);
    }

    void update(List<Metric> metrics) {
        series.values().forEach(each -> each.sampled = false);
        metrics.forEach(metric -> metric.samples().get().forEach(sample -> update(metric, sample)));
        removeIf(each -> !each.sampled);
    }

    /** Removes the meters that would be false if they kept their last values. */
    void removeGauges() {
        removeIf(each -> each.meter instanceof Gauge);
    }

    private void update(Metric metric, Metric.Sample sample) {
        Tags tags = sample.tags().and(busTags);
        Series current = series.computeIfAbsent(new Key(metric.name(), tags), unused -> new Series());
        current.sampled = true;
        if (sample instanceof Metric.Value value) {
            current.value = value.value();
        }
        if (current.meter == null) {
            current.meter = register(metric, tags, current);
        }
        if (sample instanceof Metric.Latencies latencies) {
            LatencyHistogram all = latencies.histogram();
            record((Timer) current.meter, current.recorded == null ? all : all.since(current.recorded));
            current.recorded = all;
        }
    }

    private Meter register(Metric metric, Tags tags, Series source) {
        return switch (metric.type()) {
            case COUNTER ->
                FunctionCounter.builder(metric.name(), source, each -> each.value)
                        .description(metric.description())
                        .tags(tags)
                        .register(registry);
            case GAUGE ->
                Gauge.builder(metric.name(), source, each -> each.value)
                        .description(metric.description())
                        .tags(tags)
                        .register(registry);
            case HISTOGRAM ->
                Timer.builder(metric.name())
                        .serviceLevelObjectives(LatencyHistogram.BOUNDS.toArray(Duration[]::new))
                        .description(metric.description())
                        .tags(tags)
                        .register(registry);
        };
    }

    /** A timer takes only single durations. Each is given as the mean of its bucket, which keeps the buckets and the sum. */
    private static void record(Timer timer, LatencyHistogram added) {
        for (int bucket = 0; bucket < LatencyHistogram.BUCKETS; bucket++) {
            long count = added.count(bucket);
            long meanNanos = Math.round(added.sumNanos(bucket) / (double) Math.max(1, count));
            for (long i = 0; i < count; i++) {
                timer.record(meanNanos, TimeUnit.NANOSECONDS);
            }
        }
    }

    private void removeIf(Predicate<Series> condition) {
        series.values().removeIf(each -> {
            boolean removed = condition.test(each);
            if (removed && each.meter != null) {
                registry.remove(each.meter);
            }
            return removed;
        });
    }
}
