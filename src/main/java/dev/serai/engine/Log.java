package dev.serai.engine;

import dev.serai.event.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * An engine: a seekable, partitioned log. It is thread-safe. Every method except {@link #append} may block, and throws an
 * unchecked exception when the engine cannot be reached. {@link #prepare} must succeed before any method other than
 * {@link #isWritable} is called.
 *
 * <p>A method that returns a position for each partition never leaves out a partition that exists. If only some partitions answer, it
 * may throw a {@link PartitionsUnavailableException} with their positions.
 */
public interface Log extends AutoCloseable {
    /** The maximum time for which one call waits for a broker. */
    Duration TIMEOUT = Duration.ofSeconds(10);

    /** Returns false if the address has no single destination to write to, for example because it is a pattern. */
    default boolean isWritable() {
        return true;
    }

    /** Connects, and creates the topics, streams or tables that are missing. It is called again after every failure. */
    void prepare();

    /** Connects without creating anything. A reader that keeps no state calls this instead of {@link #prepare}. */
    default void attach() {}

    /**
     * Stores either all the events, in order, or none of them. It never blocks. The result completes once the events are
     * durable, or fails with an {@link AppendException}.
     */
    CompletableFuture<Void> append(List<Event> events);

    /** Returns the first position that each partition still retains. */
    Map<String, Position> starts();

    /** Returns the end of each partition. Every later append lies at or after that position. */
    Map<String, Position> ends();

    /** Returns, for each partition, a position that no reader can have passed. It is cheap even where {@link #ends} is not. */
    default Map<String, Position> upperBounds() {
        return ends();
    }

    /**
     * Returns all the ancestors of each partition that came from a split or a merge, including ancestors that have since
     * been deleted. An ancestor ends at {@link Position#SEALED}.
     */
    default Map<String, Set<String>> ancestors() {
        return Map.of();
    }

    /**
     * Compares partitions with the histories that were saved with their positions. It is called whenever partitions are claimed, and later
     * reads must return no buffered records of an earlier history. An engine that never reuses a position returns an empty map. Any
     * other engine's {@link LogConsumer} must fail when the history of an open partition diverges, so that the partition is claimed again.
     *
     * @param saved for each partition that has one, the last {@link HistoryCheck#current} or {@link RecordBatch#history}
     */
    default Map<String, HistoryCheck> checkHistories(Set<String> partitions, Map<String, String> saved) {
        return Map.of();
    }

    /**
     * Returns the records that the broker confirmed to this instance and has lost since the last call. It is called every few seconds,
     * and finds the losses that {@link #checkHistories} cannot, because no checkpoint covers the records.
     */
    default List<LostRecords> takeLosses() {
        return List.of();
    }

    /**
     * Returns a sentence for each topic, stream or bucket that is replicated less than the broker allows, with the remedy. It is called
     * about once a minute, and whenever the engine's status is asked for.
     */
    default List<String> replicationWarnings() {
        return List.of();
    }

    /** Returns whether positions count records, so that the difference of two positions is the number of records between them. */
    default boolean countsRecords() {
        return true;
    }

    /**
     * Returns whether a record's time may be one that its producer has chosen, and so need not be when the record arrived. The positions of such
     * a log must count records.
     */
    default boolean hasProducerTimes() {
        return false;
    }

    /** Returns a record's position in the form that the broker's own tools show. */
    default String describe(Position position) {
        return position.toString();
    }

    /** Returns the means to trim this log. It is empty if the broker, or whoever created the log, controls retention. */
    default Optional<TrimmableLog> trimmable() {
        return Optional.empty();
    }

    /** Returns each partition's first record that was stored at or after {@code time}, or the partition's end if there is none. */
    Map<String, Position> positionsAt(Instant time);

    /**
     * Reads from the record that contains {@code from} towards {@code until}, which must not be past the partition's end.
     * The read joins no consumer group and commits nothing. It always advances, and exceeds the limits by at most one
     * record.
     *
     * @throws PositionGoneException if the engine has deleted {@code from}
     */
    RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes);

    /**
     * Returns the record that contains {@code from}, or else the next one. It is empty if the partition has none.
     *
     * @param bound the partition's {@linkplain #upperBounds upper bound}
     * @throws PositionGoneException if the engine has deleted {@code from}
     */
    default Optional<LogRecord> firstRecord(String partition, Position from, Position bound) {
        for (Position next = from; next.isBefore(bound); ) {
            RecordBatch batch = read(partition, next, bound, 1, 1);
            if (!batch.records().isEmpty()) {
                return Optional.of(batch.records().get(0));
            }
            next = batch.next();
        }
        return Optional.empty();
    }

    /** Returns a consumer that shares the partitions with the other instances of this bus. */
    LogConsumer subscribe(LogConsumer.RebalanceListener listener);

    /** Returns the state store that the instances of this bus share. No other bus uses its entries. */
    StateStore state();

    /** Completes the appends in progress, and disconnects. It may be called twice. */
    @Override
    void close();
}
