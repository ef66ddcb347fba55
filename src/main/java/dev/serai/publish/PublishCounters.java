package dev.serai.publish;

import static java.util.Objects.requireNonNull;

import dev.serai.admission.AdmissionException;
import dev.serai.concurrent.LatencyHistogram;
import dev.serai.engine.AppendException;
import dev.serai.event.MalformedEventException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts the published events and times their messages by namespace, and counts the refused messages by reason. Thread-safe. */
public final class PublishCounters {
    public enum RefusalReason {
        MALFORMED,
        TOO_LARGE,
        UNAUTHENTICATED,
        FORBIDDEN,
        INVALID,
        HOP_LIMIT,
        OVERLOADED,
        UNAVAILABLE;

        public static RefusalReason of(Throwable failure) {
            if (failure instanceof MalformedEventException malformed) {
                return malformed.kind() == MalformedEventException.Kind.TOO_LARGE ? TOO_LARGE : MALFORMED;
            }
            if (failure instanceof AdmissionException refusal) {
                return switch (refusal.kind()) {
                    case FORBIDDEN -> FORBIDDEN;
                    case INVALID -> INVALID;
                    case LOOP -> HOP_LIMIT;
                    case UNAVAILABLE -> UNAVAILABLE;
                };
            }
            if (failure instanceof AppendException append && !append.isRetriable()) {
                return append.kind() == AppendException.Kind.TOO_LARGE ? TOO_LARGE : INVALID;
            }
            return UNAVAILABLE;
        }
    }

    private final Map<RefusalReason, LongAdder> counts = new EnumMap<>(RefusalReason.class);

    private final Map<String, LongAdder> published = new ConcurrentHashMap<>();
    private final Map<String, LatencyHistogram> latencies = new ConcurrentHashMap<>();

    public PublishCounters() {
        Stream.of(RefusalReason.values()).forEach(reason -> counts.put(reason, new LongAdder()));
    }

    public void count(RefusalReason reason) {
        requireNonNull(counts.get(reason)).increment();
    }

    public long total(RefusalReason reason) {
        return requireNonNull(counts.get(reason)).sum();
    }

    public void countPublished(String namespace, int events) {
        published.computeIfAbsent(namespace, unused -> new LongAdder()).add(events);
    }

    public long published(String namespace) {
        return Optional.ofNullable(published.get(namespace)).map(LongAdder::sum).orElse(0L);
    }

    /** Returns the namespaces in which events were published. */
    public Set<String> namespaces() {
        return Set.copyOf(published.keySet());
    }

    public void recordLatency(String namespace, long nanos) {
        LatencyHistogram histogram = latencies.computeIfAbsent(namespace, unused -> new LatencyHistogram());
        synchronized (histogram) {
            histogram.record(nanos);
        }
    }

    /** Returns a copy of the namespace's histogram. */
    public LatencyHistogram latency(String namespace) {
        LatencyHistogram copy = new LatencyHistogram();
        LatencyHistogram histogram = latencies.get(namespace);
        if (histogram != null) {
            synchronized (histogram) {
                copy.add(histogram);
            }
        }
        return copy;
    }
}
