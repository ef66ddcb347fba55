package dev.serai.deadletter;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Durable storage for dead letters. Thread-safe. */
public interface DeadLetterQueue extends AutoCloseable {
    /**
     * A dead letter with its id in the queue.
     *
     * @param claimed whether another scan has claimed the dead letter
     */
    record Stored(String id, DeadLetter deadLetter, boolean claimed) {}

    /**
     * A request to be the only scan that delivers or deletes a dead letter.
     *
     * @param orderingKey once a claim with this key is refused, later claims with it are refused too, so that two
     *     scans do not reorder the key's events
     */
    record Claim(String id, @Nullable String orderingKey) {}

    /**
     * What waits in a queue, for all namespaces together.
     *
     * @param oldest when the oldest dead letter was created, or null if there is none or the queue cannot tell
     */
    record Backlog(long count, @Nullable Instant oldest) {}

    /** Thrown if the queue allows only one scan at a time and another scan is running. */
    final class Busy extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /**
     * One pass over a queue. Dead letters stay in the queue unless the scan deletes them. A scan's claims hold across
     * instances, are renewed while the scan is open, and expire if its process dies. Not thread-safe, and its methods
     * block.
     */
    interface Scan extends AutoCloseable {
        /**
         * Returns the next page of dead letters, or an empty list at the end. A scan ends even if dead letters keep
         * arriving.
         */
        List<Stored> next();

        /** Returns whether the dead letters come in the order of their times, and then of their ids. */
        default boolean isOrdered() {
            return false;
        }

        /** Lets the scan leave out the dead letters from before this time, if that saves work. Call this before the first page. */
        default void skipTo(Instant time) {}

        /** Claims dead letters of the latest page in the given order, and returns the ids of the granted claims. */
        Set<String> claim(List<Claim> claims);

        /**
         * Returns whether this scan certainly still holds its claim on a dead letter of the latest page. Does not
         * block.
         */
        boolean holds(String id);

        /** Deletes dead letters that this scan has claimed. Deleting a dead letter twice has no effect. */
        void delete(List<String> ids);

        /** After the last page, returns why the scan may have missed dead letters, or null if it was complete. */
        default @Nullable String whyIncomplete() {
            return null;
        }

        /**
         * After the last page, returns whether the queue counted more dead letters than it returned, as it does when
         * another reader hides them.
         */
        default boolean mayHaveMissedHiddenMessages() {
            return false;
        }

        /** Ends the scan in place of {@link #close}, without releasing its claims, which then expire. */
        void abandon();

        /** Ends the scan and releases its claims. */
        @Override
        void close();
    }

    /**
     * One SQS message or table row of a dead letter.
     *
     * @param action makes the write, and completes once the write is durable
     */
    record Write(Object body, Map<String, Object> headers, Supplier<CompletableFuture<?>> action) {}

    /** Returns the queue's endpoint address without its options, which may hold credentials. */
    String address();

    /**
     * Stores a dead letter without blocking. The result completes once the whole dead letter is durable.
     *
     * @param route gets each write once the one before has succeeded, on a thread where its action may run. It must run that action,
     *     or else fail.
     */
    CompletableFuture<?> store(DeadLetter deadLetter, Function<Write, CompletableFuture<?>> route);

    /** Stores a dead letter without passing its writes through a route. */
    default CompletableFuture<?> store(DeadLetter deadLetter) {
        return store(deadLetter, write -> write.action().get());
    }

    /** Throws unless the queue exists and answers. Blocks. */
    void check() throws Exception;

    /** Starts a scan of the dead letters that were created before the given time. Blocks. */
    Scan scan(Instant before);

    /** Counts the dead letters without reading or hiding any. Blocks. */
    Backlog backlog();
    /** Returns the state of the renewal, or empty if this queue's dead letters never expire. Does not block. */
    default Optional<RenewalStatus> renewal() {
        return Optional.empty();
    }

    @Override
    default void close() {}
}
