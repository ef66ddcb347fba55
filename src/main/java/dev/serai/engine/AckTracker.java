package dev.serai.engine;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Notices when a broker that numbers its records consecutively has lost records that it confirmed to this instance. That also covers
 * records which no reader had seen. Thread-safe.
 */
public final class AckTracker {
    /** The highest offset that the broker has confirmed in a partition, and the {@link System#nanoTime} of that confirmation. */
    private record Ack(long offset, long receivedAt) {}

    private final Map<String, Ack> highest = new HashMap<>();
    private final Map<String, LostRecords> losses = new HashMap<>();

    /** Records a confirmation. A record that was sent after an earlier confirmation must get a higher offset than that one. */
    public synchronized void acknowledged(String partition, long offset, long sentAt) {
        Ack before = highest.get(partition);
        if (before != null && offset <= before.offset()) {
            if (sentAt - before.receivedAt() <= 0) {
                return;
            }
            losses.putIfAbsent(partition, new LostRecords(partition, Position.of(offset)));
        }
        highest.put(partition, new Ack(offset, System.nanoTime()));
    }

    /**
     * Implements {@link Log#takeLosses}.
     *
     * @param readEnds reads the offset after each partition's last confirmed record. It is called only if something was confirmed
     */
    public List<LostRecords> takeLosses(Supplier<Map<String, Position>> readEnds) {
        Map<String, Ack> before;
        synchronized (this) {
            before = Map.copyOf(highest);
        }
        Map<String, Position> ends = before.isEmpty() ? Map.of() : readEnds.get();
        synchronized (this) {
            before.forEach((partition, ack) -> {
                Position end = ends.get(partition);
                if (end != null && end.offset() <= ack.offset() && highest.remove(partition, ack)) {
                    losses.putIfAbsent(partition, new LostRecords(partition, end));
                }
            });
            List<LostRecords> taken = new ArrayList<>(losses.values());
            losses.clear();
            return taken;
        }
    }
}
