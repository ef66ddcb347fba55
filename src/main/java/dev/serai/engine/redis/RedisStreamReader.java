package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.LogRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stream by entry id, outside any consumer group. A reader with a history fails when the stream diverges from it. It also returns
 * only entries that the replicas have, because a failover could discard the others after a part of their batch has been delivered. A reader
 * without a history stops at the end of the tracked entries if it begins before it, so that it buffers none that could vanish unnoticed.
 */
final class RedisStreamReader implements PartitionReader {
    private static final int MAX_RECORDS = 1024, MAX_BYTES = 1 << 20;

    private final RedisStream stream;
    private final RedisLossTracker losses;
    private final AtomicReference<Position> trackedEnd;
    private Position next = Position.of(0);
    private boolean atEnd;
    private long deletedCount;
    private @Nullable RedisHistory history;
    private RedisAnchor confirmed = RedisAnchor.ORIGIN;

    /** The stream's readers share {@code trackedEnd}, the end of the history that one of them tracks. */
    RedisStreamReader(RedisStream stream, RedisLossTracker losses, AtomicReference<Position> trackedEnd) {
        this.stream = stream;
        this.losses = losses;
        this.trackedEnd = trackedEnd;
    }

    @Override
    public void seek(String partition, Position from) {
        next = from;
        atEnd = false;
        deletedCount = -1;
        history = null;
        confirmed = RedisAnchor.ORIGIN;
    }

    @Override
    public void track(String savedHistory) {
        history = RedisHistory.parse(savedHistory);
    }

    @Override
    public RecordBatch next(Duration wait) {
        if (atEnd) {
            stream.awaitEntry(next, wait);
        }
        RedisStream.Slice slice =
                stream.read(next, MAX_RECORDS, MAX_BYTES, history == null ? List.of() : List.of(history.newest()));
        if (slice.lostAnchors() > 0 || slice.end().isBefore(next)) {
            if (!confirmed.equals(RedisAnchor.ORIGIN)) {
                losses.onMissed(confirmed);
            }
            throw new IllegalStateException("the stream " + stream.name() + " was truncated or replaced");
        }
        if (next.isBefore(slice.start()) && slice.deletedCount() != deletedCount) {
            throw new PositionGoneException(slice.start());
        }
        deletedCount = slice.deletedCount();
        List<LogRecord> records = slice.records();
        Position after = records.isEmpty()
                ? slice.end()
                : RedisEntries.plus(records.get(records.size() - 1).position(), 1);
        Position limit = requireNonNull(trackedEnd.get());
        if (history == null && next.isBefore(limit) && limit.isBefore(after)) {
            records = records.stream()
                    .filter(record -> record.position().isBefore(limit))
                    .toList();
            after = limit;
        }
        String changedHistory = null;
        if (history != null && next.max(confirmed.end()).isBefore(after)) {
            if (!isConfirmed(slice.tail())) {
                return new RecordBatch(stream.name(), List.of(), next);
            }
            confirmed = slice.tail();
            history = history.reaching(slice);
            changedHistory = history.format();
            trackedEnd.set(confirmed.end());
        }
        next = after;
        atEnd = next.equals(slice.end());
        return new RecordBatch(stream.name(), records, next, changedHistory);
    }

    @Override
    public void close() {}

    /** A missing replica does not fail the reader, because that would stop the other partitions too. */
    private boolean isConfirmed(RedisAnchor tail) {
        try {
            return !stream.isReplicated() || stream.confirm(tail);
        } catch (RedisReplicas.UnconfirmedException notYet) {
            return false;
        }
    }
}
