package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.LostRecords;
import dev.serai.engine.Position;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a stream has lost entries that Redis confirmed to this instance. A stream loses entries only from its end, so it is enough
 * to check the newest confirmed one. Thread-safe.
 */
final class RedisLossTracker {
    private final RedisStream stream;
    private final AtomicReference<RedisAnchor> appended = new AtomicReference<>(RedisAnchor.ORIGIN);
    private final AtomicReference<RedisAnchor> missedByReader = new AtomicReference<>(RedisAnchor.ORIGIN);
    private @Nullable Position lostFrom;

    RedisLossTracker(RedisStream stream) {
        this.stream = stream;
    }

    /** Returns the last entry of this instance's last confirmed append. The next append must check it. */
    RedisAnchor lastAppended() {
        return requireNonNull(appended.get());
    }

    /** Records a confirmed append, which has checked {@code previous}. */
    void onAppended(RedisAnchor previous, RedisStream.Appended result) {
        if (appended.getAndSet(result.tail()).equals(previous) && !result.retainsPrevious()) {
            recordLoss(previous);
        }
    }

    /** Records that a reader no longer finds a confirmed entry, which may be another producer's. */
    void onMissed(RedisAnchor anchor) {
        missedByReader.set(anchor);
    }

    /** Asks Redis for the entries. A server that lacks one is believed only if its replicas confirm that it is the primary. */
    void check() {
        for (AtomicReference<RedisAnchor> newest : List.of(appended, missedByReader)) {
            RedisAnchor anchor = requireNonNull(newest.get());
            if (!anchor.equals(RedisAnchor.ORIGIN)
                    && stream.compareWith(List.of(anchor)).lostAnchors() > 0
                    && !stream.confirm(anchor)
                    && newest.compareAndSet(anchor, RedisAnchor.ORIGIN)) {
                recordLoss(anchor);
            }
        }
    }

    synchronized Optional<LostRecords> take() {
        Optional<LostRecords> lost = Optional.ofNullable(lostFrom).map(from -> new LostRecords(stream.name(), from));
        lostFrom = null;
        return lost;
    }

    private synchronized void recordLoss(RedisAnchor anchor) {
        lostFrom = lostFrom == null ? anchor.position() : lostFrom.min(anchor.position());
    }
}
