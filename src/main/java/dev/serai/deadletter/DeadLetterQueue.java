package dev.serai.deadletter;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where dead letters are kept. Thread-safe. */
public interface DeadLetterQueue extends AutoCloseable {
    /** A letter under the id that its queue has for it. */
    record Stored(String id, DeadLetter letter) {}

    /** The queue allows one pass at a time, and another is under way. */
    final class Busy extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** One pass over a queue. What it does not delete stays. For one thread; blocks. */
    interface Scan extends AutoCloseable {
        /** Empty at the end, which always comes. */
        List<Stored> next();

        void delete(List<String> ids);

        /** At the end: why it may have missed some, or null. */
        default @Nullable String whyIncomplete() {
            return null;
        }

        @Override
        default void close() {}
    }

    /** Never blocks. Completes once the whole letter is durable. */
    CompletableFuture<?> store(DeadLetter letter);

    /** Of the letters that were made before that time. Blocks. */
    Scan scan(Instant before);

    @Override
    default void close() {}
}
