package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.deadletter.Failure;
import dev.serai.event.Event;
import dev.serai.history.IdempotencyLedger;
import dev.serai.subscriber.DeliveryTarget;
import dev.serai.subscriber.EncodedEvent;
import dev.serai.subscriber.Subscriber;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One subscription's unsettled deliveries in memory on one shard. Only the first delivery of each ordering key becomes ready, so a retry holds its own
 * key and no other.
 */
final class SubscriptionQueue {
    /** A shorter wait for a retry is not worth reading the event again. */
    static final long MIN_DEFERRAL_NANOS = Duration.ofMillis(100).toNanos();

    final SubscriptionContext context;
    final ResourceAccounts accounts;
    final DeliveryWindow window;

    /** The ready deliveries for which the subscriber is to be called. */
    final Deque<Delivery> toSend = new ArrayDeque<>(0);

    /** The ready deliveries for which only a dead letter is to be stored. */
    final Deque<Delivery> toDeadLetter = new ArrayDeque<>(0);

    /** The deliveries that should wait for their retries in the log, or null if there are none. */
    @Nullable
    Deque<Delivery> toDefer;

    int requestsInFlight;
    int deadLettersInFlight;

    /** Whether the window has refused a record since {@link KeyDeferrer} last looked. */
    boolean windowWasFull;

    /** Whether the circuit is open and its probe is due, so that one event may be read. */
    boolean probeDue;

    /** The deferred key that is to give the probe, or null for the next event in the order of the log. */
    @Nullable
    DeferredKey probeKey;

    /** Whether a read in the order of the log has found no event for the present probe. */
    boolean searchedForProbe;

    /** The number of the subscription's cursors that are behind the live position. */
    int detachedCursors;

    private final ShardContext shard;
    private final TurnScheduler.Task starter;
    private final byte[] ledgerPrefix;
    private int running;
    private KeyQueues keys = new KeyQueues(SubscriptionSpec.Ordering.NONE);

    SubscriptionQueue(SubscriptionContext context, LongConsumer startAttempts) {
        this.context = context;
        this.shard = context.shard;
        this.starter = shard.turns().new Task(startAttempts);
        this.ledgerPrefix = IdempotencyLedger.prefix(context.key);
        this.accounts = new ResourceAccounts(context.shared, shard.resources(), this::onRoom);
        this.window = new DeliveryWindow(accounts.eventBytes);
    }

    /** Makes the next turn start whichever attempts may start. */
    void activate() {
        starter.activate();
    }

    /** Returns whether the subscriber is busy, and the window has enough events to keep it busy. */
    boolean hasEnough() {
        return requestsInFlight > 0 && window.hasEnough();
    }

    /** Returns whether the subscription has events in memory that are not running. */
    boolean hasIdleDeliveries() {
        return window.events() > running;
    }

    /** Returns whether the subscription's state lets an event into memory. {@code key} is null for an event in the order of the log. */
    boolean takesEvents(@Nullable DeferredKey key) {
        return !context.isHeld() || (probeDue && !hasIdleDeliveries() && Objects.equals(key, probeKey));
    }

    /** Returns the memory that the subscription's own copies of a record are expected to take. */
    int copyBytes(MatchedRecord record, @Nullable DeliveryHistory history) {
        Event event = record.event();
        DeliveryTarget target = context.shared.target();
        int expected = event == null || target == null || record.failure != null
                ? 0
                : copyBytes(target, event, target.subscription().changesEvents());
        return history == null ? expected : Math.max(expected, history.copyBytes());
    }

    /** A changed event is held twice, as an event and encoded. Only a single HTTP request is sent from the bytes that subscriptions share. */
    static int copyBytes(DeliveryTarget target, Event event, boolean changed) {
        boolean sharesBytes = target.subscriber().resource() == Subscriber.Resource.CONNECTION
                && target.subscription().subscriber().mode() != SubscriberSpec.Mode.BATCH;
        int copies = (changed ? 2 : 0) + (sharesBytes ? 0 : 1);
        return copies == 0 ? 0 : copies * event.estimatedBytes();
    }

    /** Makes sure that the delivery has memory for its copies. If this returns false, the caller must {@link #retryWithMoreMemory}. */
    boolean reserve(Delivery delivery, int copyBytes) {
        delivery.wantedCopyBytes = Math.max(delivery.wantedCopyBytes, copyBytes);
        return window.tryGrow(delivery, copyBytes, !delivery.source.canReadAgain());
    }

    /** Sends the event back to the log, from where it is read again once there is room for its copies too. */
    void retryWithMoreMemory(Delivery delivery) {
        retryAfter(delivery, MIN_DEFERRAL_NANOS);
    }

    void onWindowFull() {
        if (!windowWasFull) {
            windowWasFull = true;
            activate();
        }
    }

    /** Returns whether a detached cursor cannot be read because the window is too full. */
    boolean lacksRoomForCatchUp() {
        return detachedCursors > 0 && !window.inOrder.isEmpty() && !window.hasRoom(window.inOrder);
    }

    /** The window can fill without refusing a record, and stuck keys must then make room too. */
    void checkRoomForCatchUp() {
        if (lacksRoomForCatchUp()) {
            onWindowFull();
        }
    }

    /** Returns false if {@link KeyDeferrer} has nothing to do, which is so in most turns. */
    boolean mayNeedDeferral() {
        return windowWasFull || probeDue || toDefer != null || context.isHeld();
    }

    void markRunning(Delivery delivery) {
        running += delivery.state == Delivery.State.RUNNING ? 0 : 1;
        delivery.start(shard.turns().millis());
    }

    SubscriptionSpec.Ordering ordering() {
        return keys.ordering();
    }

    void add(Delivery delivery, int copyBytes) {
        shard.loop().assertCurrentThread();
        delivery.addedAt = shard.turns().now();
        window.add(delivery, copyBytes);
        checkRoomForCatchUp();
        EncodedEvent encoded = delivery.failure == null ? delivery.record.encoded : null;
        try {
            delivery.identity = encoded == null
                    ? null
                    : encoded.identity(context.subscription().spec().deduplicate());
        } catch (RuntimeException | Error e) {
            delivery.failure = Failure.of(Failure.Reason.ROUTE_FAILED, e);
        }
        if (delivery.identity != null) {
            delivery.ledgerKey = shard.deduplicator().watch(new IdempotencyLedger.Key(ledgerPrefix, delivery.identity));
        }
        if (keys.add(delivery)) {
            markReady(delivery);
        }
    }

    void settle(Delivery delivery) {
        delivery.settled = true;
        remove(delivery);
    }

    /** Removes a delivery. Unless it is settled, its source must make sure that it is read again. */
    void remove(Delivery delivery) {
        shard.loop().assertCurrentThread();
        running -= delivery.state == Delivery.State.RUNNING ? 1 : 0;
        if (delivery.state == Delivery.State.READY) {
            readyQueueFor(delivery).removeLastOccurrence(delivery);
        } else if (delivery.retryTimer != null) {
            delivery.retryTimer.cancel();
        }
        delivery.state = Delivery.State.REMOVED;
        if (delivery.ledgerKey != null) {
            shard.deduplicator()
                    .release(
                            delivery.ledgerKey,
                            delivery,
                            delivery.outcome == null
                                    ? null
                                    : new IdempotencyLedger.Entry(
                                            requireNonNull(delivery.identity).digest(),
                                            delivery.outcome,
                                            shard.clock().millis()));
        }
        window.remove(delivery);
        delivery.source.onRemoved(delivery);
        Delivery next = keys.remove(delivery);
        if (next != null && next.state == Delivery.State.QUEUED) {
            markReady(next);
        }
        if (context.isHeld()) {
            activate();
        } else if ((detachedCursors > 0 && window.hasRoom(window.inOrder)) || delivery.deferredKey != null) {
            shard.turns().requestCatchUp();
        }
        shard.turns().requestTurn();
    }

    /** Lets the delivery start as soon as it is the first of its key. */
    void markReady(Delivery delivery) {
        delivery.state = delivery.ahead == null ? Delivery.State.READY : Delivery.State.QUEUED;
        if (delivery.ahead == null) {
            readyQueueFor(delivery).add(delivery);
            activate();
        }
    }

    /** Makes the delivery ready again after a delay, or drops it if its source has closed. */
    void retryAfter(Delivery delivery, long delayNanos) {
        shard.loop().assertCurrentThread();
        running -= delivery.state == Delivery.State.RUNNING ? 1 : 0;
        delivery.state = Delivery.State.WAITING;
        delivery.retryAt = shard.loop().nanoTime() + delayNanos;
        if (delivery.source.isClosed()) {
            remove(delivery);
            return;
        }
        delivery.retryTimer = shard.loop().schedule(delayNanos, () -> {
            delivery.retryTimer = null;
            markReady(delivery);
        });
        boolean occupiesSharedRoom = delivery.charge != null
                || delivery.deferredKey != null
                || delivery.wantedCopyBytes > delivery.copyBytes;
        if (delivery.startedAt != 0 && (context.isHeld() || (occupiesSharedRoom && delayNanos >= MIN_DEFERRAL_NANOS))) {
            toDefer = toDefer != null ? toDefer : new ArrayDeque<>();
            toDefer.add(delivery);
            activate();
        }
    }

    /** Sorts the cursors' deliveries into the queues of another ordering. Running attempts continue. */
    void setOrdering(SubscriptionSpec.Ordering ordering, Supplier<List<Delivery>> ofCursors) {
        if (keys.ordering() == ordering) {
            return;
        }
        keys = new KeyQueues(ordering);
        List<Delivery> deliveries = ofCursors.get();
        Set<Delivery> requeued = new HashSet<>(deliveries);
        toSend.removeIf(requeued::contains);
        toDeadLetter.removeIf(requeued::contains);
        for (Delivery delivery : deliveries) {
            delivery.ahead = null;
            delivery.behind = null;
            keys.add(delivery);
            if (delivery.state == Delivery.State.READY || delivery.state == Delivery.State.QUEUED) {
                markReady(delivery);
            }
        }
    }

    /** Is called when a pool or a deferred key's timer lets the subscription continue. */
    void onRoom() {
        activate();
        shard.turns().requestCatchUp();
    }

    private Deque<Delivery> readyQueueFor(Delivery delivery) {
        return delivery.failure == null ? toSend : toDeadLetter;
    }
}
