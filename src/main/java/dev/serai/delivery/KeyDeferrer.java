package dev.serai.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.config.model.SubscriptionSpec;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a subscription's events leave memory and wait in the log.
 *
 * <ul>
 *   <li>A held subscription keeps only its running deliveries, and reads each probe from the log.
 *   <li>An event that takes shared memory does not keep it while it waits for a retry.
 *   <li>If the window is full although nothing is ready to be sent, the keys that fill it are deferred, so that other keys can enter.
 * </ul>
 */
final class KeyDeferrer {
    private static final long CHECK_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();

    /** A key whose events pass the window faster than this is part of an ordinary backlog, and reading it twice would only slow it down. */
    private static final long SLOW_KEY_NANOS = Duration.ofSeconds(1).toNanos();

    /** Probes try new keys until a partition has this many deferred keys, and then take turns among those. */
    private static final int MAX_PROBED_KEYS = 256;

    private final SubscriptionQueue queue;
    private final Collection<Cursor> cursors;
    private boolean checkScheduled;

    /** {@code cursors} is a live view of the subscription's cursors. */
    KeyDeferrer(SubscriptionQueue queue, Collection<Cursor> cursors) {
        this.queue = queue;
        this.cursors = cursors;
    }

    /** Is called in a turn of the subscription, after its attempts have started. */
    void run(long now) {
        SubscriptionContext context = queue.context;
        boolean wasDue = queue.probeDue;
        // Asking for a permit ends an expired Retry-After, so the subscription may no longer be held afterwards.
        queue.probeDue = context.isHeld() && context.shared.permitsRequest(now) && context.isHeld();
        if (context.isHeld() && !queue.probeDue) {
            queue.window.stopWaiting();
            queue.toDefer = null;
            if (queue.hasIdleDeliveries()) {
                cursors.forEach(this::deferAll);
            }
        }
        Collection<Delivery> toDefer = requireNonNullElse(queue.toDefer, List.of());
        queue.toDefer = null;
        for (Delivery delivery : toDefer) {
            if (delivery.state == Delivery.State.WAITING && delivery.source instanceof Cursor cursor) {
                deferFrom(cursor, delivery, context.isHeld() || delivery.wantedCopyBytes > delivery.copyBytes);
            }
        }
        if (queue.probeDue) {
            chooseProbe();
        } else if (wasDue) {
            queue.probeKey = null;
            queue.searchedForProbe = false;
        }
        if (queue.windowWasFull && !checkScheduled) {
            checkScheduled = true;
            context.shard.loop().schedule(CHECK_INTERVAL_NANOS, this::checkFullWindow);
        }
    }

    /** A probe should have another key each time, because one key's event may fail while the subscriber works. */
    private void chooseProbe() {
        if (queue.probeKey == null
                && (queue.searchedForProbe || cursors.stream().noneMatch(KeyDeferrer::mayGiveNewKey))) {
            queue.probeKey = cursors.stream()
                    .filter(cursor -> !cursor.isBlocked())
                    .flatMap(cursor -> Stream.ofNullable(cursor.deferred()))
                    .flatMap(keys -> keys.due().stream())
                    .filter(key -> key.inMemory == 0)
                    .min(Comparator.comparingLong(key -> key.deferredAt))
                    .orElse(null);
        }
        queue.context.shard.turns().requestCatchUp();
    }

    private static boolean mayGiveNewKey(Cursor cursor) {
        DeferredKeys keys = cursor.deferred();
        return !cursor.isAttached()
                && !cursor.isBlocked()
                && (keys == null
                        || (keys.size() < MAX_PROBED_KEYS
                                && keys.hasRoom()
                                && cursor.queue.ordering() != SubscriptionSpec.Ordering.STRICT));
    }

    private void checkFullWindow() {
        checkScheduled = false;
        if (queue.toSend.isEmpty() && !queue.context.isHeld()) {
            cursors.forEach(this::deferStuckKeys);
        }
        queue.windowWasFull = queue.lacksRoomForCatchUp();
        queue.onRoom();
    }

    private void deferAll(Cursor cursor) {
        cursor.dropUnstarted();
        List<Delivery> deliveries = cursor.deliveries().toList();
        for (int i = deliveries.size() - 1; i >= 0; i--) {
            if (deliveries.get(i).state != Delivery.State.REMOVED) {
                deferFrom(cursor, deliveries.get(i), true);
            }
        }
    }

    private void deferStuckKeys(Cursor cursor) {
        long now = queue.context.shard.loop().nanoTime();
        for (Delivery delivery : cursor.deliveries().toList()) {
            if (delivery.state == Delivery.State.WAITING
                    && delivery.startedAt != 0
                    && delivery.retryAt - now >= SubscriptionQueue.MIN_DEFERRAL_NANOS) {
                deferFrom(cursor, delivery, false);
            }
        }
        if (queue.ordering() == SubscriptionSpec.Ordering.KEY) {
            Collection<List<Delivery>> byKey = cursor.deliveries()
                    .filter(delivery -> delivery.record.key() != null)
                    .collect(Collectors.groupingBy(
                            delivery -> requireNonNull(delivery.record.key()), LinkedHashMap::new, Collectors.toList()))
                    .values();
            byKey.stream()
                    .filter(ofKey -> now - ofKey.get(0).addedAt >= SLOW_KEY_NANOS
                            && ofKey.get(ofKey.size() - 1).deferredKey == null)
                    .forEach(ofKey -> deferTail(cursor, ofKey, 2 * byKey.size() * cursors.size()));
        }
    }

    /** Leaves a slow key {@code 1 / divisor} of the window to stay busy with, and defers the rest of its events. */
    private void deferTail(Cursor cursor, List<Delivery> ofKey, int divisor) {
        int kept = 1;
        long bytes = ofKey.get(0).record.estimatedBytes;
        while (kept < ofKey.size()
                && (ofKey.get(kept).state == Delivery.State.RUNNING
                        || (kept < queue.window.capacity() / divisor && bytes < queue.window.maxBytes() / divisor))) {
            bytes += ofKey.get(kept++).record.estimatedBytes;
        }
        DeferredKey key = kept < ofKey.size() ? deferFrom(cursor, ofKey.get(kept), false) : null;
        if (key != null) {
            ofKey.subList(0, kept).forEach(delivery -> queue.window.moveToDeferred(delivery, key));
            key.inMemory = kept;
            key.refillAt = kept / 2;
            requireNonNull(cursor.deferred()).index(key);
        }
    }

    /**
     * Defers a delivery with the later ones of its key, unless one of them is running.
     *
     * @param force whether to move the cursor back if no more keys may be deferred, although that can repeat events
     * @return the deferred key, or null
     */
    private @Nullable DeferredKey deferFrom(Cursor cursor, Delivery first, boolean force) {
        Deque<Delivery> ofKey = new ArrayDeque<>();
        for (Delivery delivery = first; delivery != null; delivery = delivery.behind) {
            if (delivery.source.equals(cursor)) {
                if (delivery.state == Delivery.State.RUNNING) {
                    return null;
                }
                ofKey.add(delivery);
            }
        }
        if (queue.ordering() == SubscriptionSpec.Ordering.STRICT) {
            // No later event is settled, so only the first of the partition needs a deferred key, which keeps its
            // attempts.
            Delivery follower = first.ahead != null && first.ahead.source.equals(cursor)
                    ? first
                    : ofKey.stream().skip(1).findFirst().orElse(null);
            Optional.ofNullable(follower).ifPresent(delivery -> cursor.moveBackTo(delivery.record));
        }
        DeferredKey key = null;
        for (Delivery delivery = ofKey.pollLast(); delivery != null; delivery = ofKey.pollLast()) {
            if (delivery.state == Delivery.State.REMOVED) {
                continue;
            }
            if (!delivery.record.position.isBefore(cursor.fedUpTo())) {
                // The cursor has moved back while this delivery was running, and will read the event again.
                queue.remove(delivery);
            } else if ((key = cursor.defer(delivery)) == null) {
                if (force) {
                    cursor.moveBackTo(first.record);
                }
                break;
            }
        }
        return key;
    }
}
