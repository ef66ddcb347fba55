package dev.serai.metrics;

import dev.serai.concurrent.LatencyHistogram;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Writes metrics in Prometheus's text format, a piece at a time. Prometheus's own writer needs every sample in memory first, which for
 * 10,000 subscriptions takes much of the launcher's heap.
 */
public final class PrometheusText {
    public static final String MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private static final int PIECE_LENGTH = 64 << 10;

    private final StringBuilder piece = new StringBuilder();
    private final Consumer<String> out;

    private PrometheusText(Consumer<String> out) {
        this.out = out;
    }

    public static void write(List<Metric> metrics, Consumer<String> out) {
        PrometheusText text = new PrometheusText(out);
        metrics.forEach(text::writeMetric);
        out.accept(text.piece.toString());
    }

    private void writeMetric(Metric metric) {
        String name = metric.name().replace('.', '_')
                + switch (metric.type()) {
                    case COUNTER -> "_total";
                    case GAUGE -> "";
                    case HISTOGRAM -> "_seconds";
                };
        piece.append("# HELP " + name + " " + metric.description() + "\n");
        piece.append("# TYPE " + name + " " + metric.type().name().toLowerCase(Locale.ROOT) + "\n");
        metric.samples().get().forEach(sample -> {
            if (sample instanceof Metric.Latencies latencies) {
                writeHistogram(name, latencies.tags(), latencies.histogram());
            } else {
                writeLine(name, sample.tags(), ((Metric.Value) sample).value());
            }
        });
    }

    private void writeHistogram(String name, Tags tags, LatencyHistogram histogram) {
        List<Duration> bounds = LatencyHistogram.BOUNDS;
        long count = 0;
        double sumNanos = 0;
        for (int bucket = 0; bucket < LatencyHistogram.BUCKETS; bucket++) {
            count += histogram.count(bucket);
            sumNanos += histogram.sumNanos(bucket);
            String bound = bucket < bounds.size()
                    ? String.valueOf((double) bounds.get(bucket).toMillis() / 1000)
                    : "+Inf";
            writeLine(
                    name + "_bucket",
                    Stream.concat(tags.stream(), Stream.of(Tag.of("le", bound))).toList(),
                    (double) count);
        }
        writeLine(name + "_count", tags, (double) count);
        writeLine(name + "_sum", tags, sumNanos / 1e9);
    }

    /** Label values need no escaping, because they are fixed words or the names of resources. */
    private void writeLine(String name, Iterable<Tag> tags, double value) {
        piece.append(name);
        char separator = '{';
        for (Tag tag : tags) {
            piece.append(separator)
                    .append(tag.getKey())
                    .append("=\"")
                    .append(tag.getValue())
                    .append('"');
            separator = ',';
        }
        piece.append(separator == ',' ? "} " : " ").append(value).append('\n');
        if (piece.length() >= PIECE_LENGTH) {
            out.accept(piece.toString());
            piece.setLength(0);
        }
    }
}
