package dev.serai.engine;

import java.time.Duration;

/** Reads one partition forwards from a position. One thread at a time may use it. After a failure, close the reader. */
public interface PartitionReader extends AutoCloseable {
    /** Moves to the record that contains {@code from}. It does not block. */
    void seek(String partition, Position from);

    /**
     * Gives the {@linkplain Log#checkHistories history} that the position of the last {@link #seek} belongs to. A reader of a broker that
     * reuses positions then extends it in each batch, and throws once the partition diverges from it.
     */
    default void track(String history) {}

    /**
     * Returns the next records, up to about two megabytes. The batch may be empty, after waiting for about {@code wait}.
     *
     * @throws PositionGoneException if the engine has deleted the next records
     */
    RecordBatch next(Duration wait);

    /** Returns the time until {@link #next} is worth calling, for a broker that has no long polling. */
    default long nanosUntilDue() {
        return 0;
    }

    @Override
    void close();
}
