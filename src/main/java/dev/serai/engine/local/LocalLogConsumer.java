package dev.serai.engine.local;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Consumes the local log's only partition. It needs no lease, because the file lock has given the log to this process. */
final class LocalLogConsumer implements LogConsumer {
    private static final Set<String> PARTITIONS = Set.of(LocalLog.PARTITION);

    private final LocalLog log;
    private final RebalanceListener listener;
    private final int truncationsAtStart;
    private boolean assigned;
    private @Nullable Position next;

    LocalLogConsumer(LocalLog log, RebalanceListener listener) {
        this.log = log;
        this.truncationsAtStart = log.truncations();
        this.listener = listener;
    }

    @Override
    public void open(String partition, Position from) {
        next = from;
    }

    @Override
    public List<RecordBatch> poll(Duration wait) {
        if (!assigned) {
            assigned = true;
            listener.assigned(PARTITIONS);
            return List.of();
        }
        Position from = requireNonNullElse(next, Position.of(Long.MAX_VALUE));
        try {
            Position end = log.awaitEnd(from, wait);
            List<LogRecord> records = from.isBefore(end)
                    ? log.read(LocalLog.PARTITION, from, end, 1024, 1 << 20).records()
                    : List.of();
            if (log.truncations() != truncationsAtStart) {
                throw new IllegalStateException("the log has lost its last records");
            }
            if (records.isEmpty()) {
                return List.of();
            }
            LocalHistory history = LocalHistory.of(records.get(records.size() - 1));
            Position after = Position.of(history.number());
            next = after;
            return List.of(new RecordBatch(LocalLog.PARTITION, records, after, history.format()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void keepAlive() {}

    @Override
    public void close() {
        if (assigned) {
            assigned = false;
            listener.revoked(PARTITIONS, true);
        }
    }
}
