package dev.serai.delivery.policy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Divides one subscription's {@code concurrency} among the shards that have events for it.
 *
 * <p>A shard that sends only a few requests at a time spends most of its time on waking up. So only as many shards are <em>active</em> as can
 * have eight permits each, and they divide the permits equally. The other shards queue, and take over after a time slice or when an active
 * shard has nothing more to send.
 */
public final class ConcurrencyPermits {
    private static final int MIN_PERMITS_PER_SHARD = 8;
    private static final long SLICE_NANOS = Duration.ofMillis(10).toNanos();

    private static final class Shard {
        private final int index;
        private int inFlight;
        private boolean active;

        /** Whether the shard has taken a permit since it became active, and when it first did. */
        private boolean sliceBegun;

        private long sliceStart;

        /** Whether the shard was refused, and has not been woken since. */
        private boolean refused;

        Shard(int index) {
            this.index = index;
        }
    }

    private final IntConsumer wake;
    private final Shard[] shards;
    private final Deque<Shard> queue = new ArrayDeque<>(0);
    private final boolean shared;
    private int limit = 1;
    private boolean takeTurns;
    private int inFlight;
    private int activeShards;

    /** {@code wake} gets a shard that must soon call {@link #tryAcquire}, {@link #startWaiting} or {@link #stopWaiting}. */
    public ConcurrencyPermits(int shardCount, IntConsumer wake) {
        this.wake = wake;
        this.shared = shardCount > 1;
        this.shards = IntStream.range(0, shardCount).mapToObj(Shard::new).toArray(Shard[]::new);
    }

    /** With {@code nextTakeTurns} the shards take turns for every permit, so that they also share a rate limit equally. */
    public void configure(int nextLimit, boolean nextTakeTurns) {
        limit = nextLimit;
        takeTurns = nextTakeTurns;
    }

    /** Returns whether there are several shards. A single shard never waits for another. Thread-safe. */
    public boolean isShared() {
        return shared;
    }

    /** Returns the number of permits that are taken. */
    public int inFlight() {
        return inFlight;
    }

    /** Takes a permit, or notes that the shard waits. */
    public boolean tryAcquire(int index, long now) {
        if (!shared) {
            boolean free = inFlight < limit;
            inFlight += free ? 1 : 0;
            return free;
        }
        Shard shard = shards[index];
        if (shard.sliceBegun && !queue.isEmpty() && (takeTurns || now - shard.sliceStart >= SLICE_NANOS)) {
            deactivate(shard);
        }
        if (!shard.active) {
            enqueue(shard);
        }
        shard.refused = !mayAcquire(shard);
        if (shard.refused) {
            wakeOthers();
            return false;
        }
        shard.sliceStart = shard.sliceBegun ? shard.sliceStart : now;
        shard.sliceBegun = true;
        shard.inFlight++;
        inFlight++;
        return true;
    }

    /** Returns a permit. The shard must soon call one of the other methods, which pass the permit on. */
    public void release(int index) {
        if (shared) {
            shards[index].inFlight--;
        }
        inFlight--;
    }

    /** Notes that the shard has an event that only time holds back. It keeps its place if it was waiting already. */
    public void startWaiting(int index) {
        enqueue(shards[index]);
        shards[index].refused = false;
        wakeOthers();
    }

    /** Notes that the shard has nothing more to send now, and offers its permits to the other shards. */
    public void stopWaiting(int index) {
        Shard shard = shards[index];
        shard.refused = false;
        queue.remove(shard);
        deactivate(shard);
        activateQueued();
        wakeOthers();
    }

    private boolean mayAcquire(Shard shard) {
        return shard.active && inFlight < limit && shard.inFlight * activeShards < limit;
    }

    private void enqueue(Shard shard) {
        if (!shard.active && !queue.contains(shard)) {
            queue.add(shard);
        }
        activateQueued();
    }

    private void deactivate(Shard shard) {
        activeShards -= shard.active ? 1 : 0;
        shard.active = false;
        shard.sliceBegun = false;
    }

    private void activateQueued() {
        int maxActive = takeTurns ? 1 : Math.max(1, limit / MIN_PERMITS_PER_SHARD);
        for (; activeShards < maxActive && !queue.isEmpty(); activeShards++) {
            queue.remove().active = true;
        }
    }

    private void wakeOthers() {
        for (Shard shard : shards) {
            if (shard.refused && mayAcquire(shard)) {
                shard.refused = false;
                wake.accept(shard.index);
            }
        }
    }
}
