package dev.serai.engine;

import dev.serai.event.Event;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One stream of a {@link PartitionedLog}. Its methods have the contracts of their counterparts in {@link Log}. */
public interface StreamPartition extends AutoCloseable {
    /** Returns the stream's name, which is also the partition's name. */
    String name();

    CompletableFuture<Void> append(List<Event> events);

    Position start();

    Position end();

    Position positionAt(Instant time);

    /** Returns a reader that only ever seeks within this stream. */
    PartitionReader newReader();

    /** Completes the appends in progress. The connection belongs to the log, and stays open. */
    @Override
    void close();
}
