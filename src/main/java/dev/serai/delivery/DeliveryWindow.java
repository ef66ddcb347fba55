package dev.serai.delivery;

import dev.serai.delivery.policy.FairSharePool;

/**
 * Counts the events that one subscription holds in memory on one shard, and charges their memory. An event is charged to the
 * subscription's reserved share if it fits there, and otherwise to the shard's pool.
 */
final class DeliveryWindow {
    /** Events that came in the order of the log and events of deferred keys are limited apart, so that neither can shut out the other. */
    static final class Section {
        private int events;
        private long bytes;

        /** After a refusal, catch-up waits until the section is down to this many events. */
        private int refillAt = Integer.MAX_VALUE;

        boolean isEmpty() {
            return events == 0;
        }
    }

    /** The heap that a delivery takes besides its event. */
    private static final int DELIVERY_BYTES = 190;

    /** A copy may grow by this much whenever the pool has any room, because reading the event again would cost more. */
    private static final int SMALL_GROWTH_BYTES = 4096;

    private static final int MIN_CAPACITY = 2048;

    /** Up to this many shards divide {@link #MIN_CAPACITY}, because events that wait longer in memory cost more garbage collection. */
    private static final int MAX_SHARDS_PER_WINDOW = 4;

    final Section inOrder = new Section();
    final Section deferred = new Section();

    private final FairSharePool.Account pool;
    private int capacity = MIN_CAPACITY;
    private int enoughToStayBusy;
    private long reservedLimit;
    private long reservedUsed;

    /** The size of the event that an empty section was last refused, or 0. */
    private long refusedBytes;

    DeliveryWindow(FairSharePool.Account pool) {
        this.pool = pool;
    }

    void resize(int concurrency, int eventsPerRequest, int subscriptionCount, int shards, long reservedBytes) {
        int inFlight = concurrency * eventsPerRequest;
        int minCapacity = MIN_CAPACITY / Math.min(shards, MAX_SHARDS_PER_WINDOW);
        capacity = Math.max(minCapacity, Math.max(16 * concurrency, 2 * inFlight));
        enoughToStayBusy = Math.max(minCapacity / (subscriptionCount + 1), inFlight + inFlight / 4);
        reservedLimit = reservedBytes;
    }

    int events() {
        return inOrder.events + deferred.events;
    }

    /** Returns the bytes that are charged to the subscription's reserved share, and so not to the pool. */
    long reservedUsed() {
        return reservedUsed;
    }

    int capacity() {
        return capacity;
    }

    /** Returns whether the section has room for a record and the subscription's own copies of it. */
    boolean fits(Section section, MatchedRecord record, int copyBytes) {
        return section.events < capacity
                && (reservedUsed + totalBytes(record, copyBytes) <= reservedLimit
                        || pool.mayAcquire(ownBytes(record, copyBytes), record.sharedItem(), section.isEmpty()));
    }

    /** Returns whether deferred keys that have events in memory may read more, which leaves half of the window to the other keys. */
    boolean mayReadAhead() {
        return deferred.events < capacity / 2 && deferred.bytes < maxBytes() / 2;
    }

    /** Notes that a record did not fit. The section then waits for its own events to leave or, if it has none, for the pool. */
    void onRefused(Section section, MatchedRecord record, int copyBytes) {
        section.refillAt = section.events / 2;
        if (section.isEmpty()) {
            refusedBytes = totalBytes(record, copyBytes);
            pool.await(refusedBytes);
        }
    }

    /** Returns whether the section has enough room to be worth a catch-up read. If the pool has none, the subscription waits for it. */
    boolean hasRoom(Section section) {
        if (refusedBytes > 0 && reservedUsed + refusedBytes > reservedLimit && section.isEmpty()) {
            if (!pool.isWaiting() && !pool.mayAcquire(refusedBytes, null, true)) {
                pool.await(refusedBytes);
            }
            return !pool.isWaiting();
        }
        return section.events <= Math.min(section.refillAt, capacity / 2);
    }

    /** Leaves the pool's queue, because the subscription wants no event now. */
    void stopWaiting() {
        refusedBytes = 0;
        pool.stopWaiting();
    }

    void add(Delivery delivery, int copyBytes) {
        Section section = sectionOf(delivery);
        if (section.isEmpty()) {
            stopWaiting();
        }
        section.events++;
        section.refillAt = Integer.MAX_VALUE;
        charge(delivery, copyBytes);
    }

    void remove(Delivery delivery) {
        sectionOf(delivery).events--;
        release(delivery);
    }

    /** Counts a delivery among the events of a deferred key from now on. */
    void moveToDeferred(Delivery delivery, DeferredKey key) {
        long bytes = totalBytes(delivery.record, delivery.copyBytes);
        sectionOf(delivery).events--;
        sectionOf(delivery).bytes -= bytes;
        delivery.deferredKey = key;
        deferred.events++;
        deferred.bytes += bytes;
    }

    /** Raises the memory for a delivery's copies to {@code copyBytes}, and returns false if there is no room. */
    boolean tryGrow(Delivery delivery, int copyBytes, boolean force) {
        int growth = copyBytes - delivery.copyBytes;
        if (growth <= 0) {
            return true;
        }
        long movedToPool = delivery.charge == null ? totalBytes(delivery.record, delivery.copyBytes) : 0;
        boolean fits = force
                || (delivery.charge == null && reservedUsed + growth <= reservedLimit)
                || (growth <= SMALL_GROWTH_BYTES && pool.freeAmount() > 0)
                || pool.mayAcquire(growth + movedToPool, null, events() == 1);
        if (fits) {
            release(delivery);
            charge(delivery, copyBytes);
        }
        return fits;
    }

    /** Returns whether less than {@code 1 / divisor} of the window is in use. */
    boolean isBelow(int divisor) {
        return inOrder.isEmpty() || (inOrder.events * divisor < capacity && inOrder.bytes * divisor < maxBytes());
    }

    /** Returns whether the window has enough events to keep the subscriber busy, so that more would only wait. */
    boolean hasEnough() {
        return inOrder.events >= enoughToStayBusy;
    }

    int freeEvents() {
        return capacity - inOrder.events;
    }

    long freeBytes() {
        return maxBytes() - inOrder.bytes - deferred.bytes;
    }

    /** Returns about the most bytes that the window may hold now. */
    long maxBytes() {
        return reservedLimit + Math.max(0, pool.freeAmount()) / 2;
    }

    private void charge(Delivery delivery, int copyBytes) {
        MatchedRecord record = delivery.record;
        long bytes = totalBytes(record, copyBytes);
        delivery.copyBytes = copyBytes;
        sectionOf(delivery).bytes += bytes;
        if (reservedUsed + bytes <= reservedLimit) {
            reservedUsed += bytes;
            delivery.charge = null;
        } else {
            delivery.charge = pool.acquire(ownBytes(record, copyBytes), record.sharedItem());
        }
    }

    private void release(Delivery delivery) {
        MatchedRecord record = delivery.record;
        long bytes = totalBytes(record, delivery.copyBytes);
        sectionOf(delivery).bytes -= bytes;
        if (delivery.charge == null) {
            reservedUsed -= bytes;
        } else {
            pool.release(delivery.charge, ownBytes(record, delivery.copyBytes), record.sharedItem());
        }
    }

    private Section sectionOf(Delivery delivery) {
        return delivery.deferredKey == null ? inOrder : deferred;
    }

    private static long totalBytes(MatchedRecord record, int copyBytes) {
        return (long) DELIVERY_BYTES + copyBytes + record.estimatedBytes;
    }

    /** Returns the bytes that no other subscription shares. */
    private static long ownBytes(MatchedRecord record, int copyBytes) {
        return totalBytes(record, copyBytes) - (record.sharedItem() == null ? 0 : record.estimatedBytes);
    }
}
