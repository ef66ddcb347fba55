package dev.serai.publish;

import static java.util.Objects.requireNonNull;

import dev.serai.admission.Refusal;
import dev.serai.engine.AppendException;
import dev.serai.event.MalformedEventException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts what was not published, by why, and what was. Thread-safe. */
public final class Refusals {
    public enum Reason {
        MALFORMED,
        TOO_LARGE,
        UNAUTHENTICATED,
        FORBIDDEN,
        INVALID,
        HOP_LIMIT,
        OVERLOADED,
        UNAVAILABLE;

        public static Reason of(Throwable failure) {
            if (failure instanceof MalformedEventException malformed) {
                return malformed.kind() == MalformedEventException.Kind.TOO_LARGE ? TOO_LARGE : MALFORMED;
            }
            if (failure instanceof Refusal refusal) {
                return switch (refusal.kind()) {
                    case FORBIDDEN -> FORBIDDEN;
                    case INVALID -> INVALID;
                    case LOOP -> HOP_LIMIT;
                    case UNAVAILABLE -> UNAVAILABLE;
                };
            }
            if (failure instanceof AppendException append && !append.isPassing()) {
                return append.kind() == AppendException.Kind.TOO_LARGE ? TOO_LARGE : INVALID;
            }
            return UNAVAILABLE;
        }
    }

    private final Map<Reason, LongAdder> counts = new EnumMap<>(Reason.class);

    private final Map<String, LongAdder> published = new ConcurrentHashMap<>();

    public Refusals() {
        Stream.of(Reason.values()).forEach(reason -> counts.put(reason, new LongAdder()));
    }

    public void count(Reason reason) {
        requireNonNull(counts.get(reason)).increment();
    }

    public long total(Reason reason) {
        return requireNonNull(counts.get(reason)).sum();
    }

    public void countPublished(String namespace, int events) {
        published.computeIfAbsent(namespace, unused -> new LongAdder()).add(events);
    }

    public long published(String namespace) {
        return Optional.ofNullable(published.get(namespace)).map(LongAdder::sum).orElse(0L);
    }
}
