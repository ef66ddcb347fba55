package dev.serai.delivery;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** What one engine's head has read, in order, waiting for room in the windows. */
final class Inbox {
    /** @param taken runs once the stretch has left the inbox */
    record Chunk(Partition partition, Partition.Stretch stretch, Runnable taken) {}

    private final Scheduler scheduler;
    private final Deque<Chunk> chunks = new ArrayDeque<>();
    private int offered;

    Inbox(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void add(Chunk chunk) {
        chunks.add(chunk);
        scheduler.requestTurn();
    }

    /** Offers as much as it can, and says whether the head is now waiting. */
    boolean advance() {
        return advance(true);
    }

    /** Offers all that it has, and leaves behind whoever has no room. */
    void drain() {
        advance(false);
    }

    private boolean advance(boolean mayWait) {
        for (Chunk chunk = chunks.peek(); chunk != null; chunk = chunks.peek()) {
            Partition partition = chunk.partition();
            if (partition.isReading()) {
                for (List<Routed> events = chunk.stretch().routed(); offered < events.size(); offered++) {
                    Routed routed = events.get(offered);
                    partition.headAt(routed.position);
                    if (mayWait && mustWait(partition, routed)) {
                        return true;
                    }
                    partition.offer(routed);
                }
                partition.headAt(chunk.stretch().next());
            }
            offered = 0;
            chunks.remove().taken().run();
        }
        return false;
    }

    /** Leaving a subscription behind costs a second read, so the head waits for one where that delays nobody. */
    private boolean mustWait(Partition partition, Routed routed) {
        for (int i = 0; i < routed.matches.size(); i++) {
            Cursor cursor = partition.cursor(routed.matches.get(i));
            if (cursor == null) {
                continue;
            }
            Lanes lanes = cursor.lanes;
            boolean full = lanes.window.isFull(routed);
            if ((full || (scheduler.isSaturated() && lanes.hasPlenty()))
                    && cursor.isAttached()
                    && cursor.wants(routed)
                    && !lanes.isHeld()
                    && !lanes.isBehind()) {
                return !(full && scheduler.anyCouldGoFaster());
            }
        }
        return false;
    }
}
