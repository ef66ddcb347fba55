package dev.serai.engine.local;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.Position;
import dev.serai.http.Listener;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows the one partition, which the file lock has already given to this process. */
final class LocalHead implements Head {
    private static final Set<String> PARTITIONS = Set.of(LocalLog.PARTITION);

    private final LocalLog log;
    private final Listener listener;
    private boolean assigned;
    private @Nullable Position next;

    LocalHead(LocalLog log, Listener listener) {
        this.log = log;
        this.listener = listener;
    }

    @Override
    public void open(String partition, Position from) {
        next = from;
    }

    @Override
    public List<Batch> poll(Duration wait) {
        if (!assigned) {
            assigned = true;
            listener.assigned(PARTITIONS);
            return List.of();
        }
        Position from = requireNonNullElse(next, Position.of(Long.MAX_VALUE));
        try {
            Position end = log.awaitEnd(from, wait);
            if (!from.isBefore(end)) {
                return List.of();
            }
            Batch batch = log.read(LocalLog.PARTITION, from, end, 1024, 1 << 20);
            next = batch.next();
            return List.of(batch);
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
