package dev.serai.metrics;

import dev.serai.concurrent.LatencyHistogram;
import io.micrometer.core.instrument.Tags;
import java.util.Collection;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One metric as it was collected.
 *
 * @param name the name in Micrometer's form, such as {@code serai.lag.records}
 * @param samples creates the samples as they are read, so that those of 10,000 subscriptions are never in memory together
 */
public record Metric(String name, Metric.Type type, String description, Supplier<Stream<Metric.Sample>> samples) {
    enum Type {
        COUNTER,
        GAUGE,
        HISTOGRAM
    }

    /** The value of one series. */
    sealed interface Sample {
        Tags tags();
    }

    record Value(Tags tags, double value) implements Sample {}

    record Latencies(Tags tags, LatencyHistogram histogram) implements Sample {}

    /** {@code sampler} gives the samples for each of the {@code sources}. */
    static <T> Metric counter(
            String name, String description, Collection<T> sources, Function<T, Stream<Value>> sampler) {
        return new Metric(
                "serai." + name,
                Type.COUNTER,
                description,
                () -> sources.stream().flatMap(sampler));
    }

    static <T> Metric gauge(
            String name, String description, Collection<T> sources, Function<T, Stream<Value>> sampler) {
        return new Metric(
                "serai." + name, Type.GAUGE, description, () -> sources.stream().flatMap(sampler));
    }

    static <T> Metric histogram(
            String name, String description, Collection<T> sources, Function<T, Latencies> sampler) {
        return new Metric(
                "serai." + name,
                Type.HISTOGRAM,
                description,
                () -> sources.stream().map(sampler));
    }

    /** Returns one sample, or none if the value is unknown. */
    static Stream<Value> sample(Tags tags, @Nullable Number value) {
        return Stream.ofNullable(value).map(known -> new Value(tags, known.doubleValue()));
    }

    static Stream<Value> flag(Tags tags, boolean value) {
        return sample(tags, value ? 1 : 0);
    }
}
