package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Loop;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.subscriber.Reply;
import dev.serai.resource.SubscriptionSpec;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscription's unsettled deliveries, in a lane for each key. Only the first of a lane runs, so a retry holds its
 * own key and no other. The lanes for malformed records have no subscription, and only store letters.
 */
final class Lanes {
    private static final Logger LOG = LoggerFactory.getLogger(Lanes.class);
    private static final int LETTERS_AT_ONCE = 8;
    private static final int LONGEST_STORE_WAIT_SECONDS = 10;
    private static final long UNOWNED_NANOS = Duration.ofMillis(250).toNanos();

    final @Nullable Subscription subscription;
    final Window window;
    private final @Nullable Judge judge;
    private final Scheduler scheduler;
    private final KeyQueues keys;
    private final Set<Cursor> cursors = new LinkedHashSet<>();
    private final Deque<Delivery> toSend = new ArrayDeque<>();
    private final Deque<Delivery> toStore = new ArrayDeque<>();
    private int detached;
    private int sending;
    private int storing;
    private boolean storeFailing;
    private Loop.@Nullable Timer wakeUp;

    /** Whether the scheduler will call {@link #pump} in its next turn. */
    boolean due;

    Lanes(@Nullable Subscription subscription, Scheduler scheduler, Budget budget, RandomGenerator random) {
        this.subscription = subscription;
        this.scheduler = scheduler;
        this.judge = subscription == null
                ? null
                : new Judge(subscription, random, scheduler.loop().nanoTime());
        this.keys = new KeyQueues(subscription == null ? SubscriptionSpec.Ordering.NONE : subscription.ordering());
        this.window = new Window(budget, subscription == null ? 0 : subscription.concurrency(), this::isHeld);
    }

    void adopt(Cursor cursor) {
        cursors.add(cursor);
    }

    void forget(Cursor cursor) {
        cursors.remove(cursor);
        detached -= cursor.isAttached() ? 0 : 1;
    }

    void attachmentChanged(Cursor cursor) {
        detached += cursor.isAttached() ? -1 : 1;
    }

    boolean isBehind() {
        return detached > 0;
    }

    boolean isHeld() {
        return judge != null && judge.isHeld();
    }

    /** Whether it is busy, and has enough to stay so. */
    boolean hasPlenty() {
        return sending > 0 && window.hasPlenty();
    }

    /** Whether a catch-up read is worth its cost. */
    boolean hasRoom() {
        return window.isBelow(2);
    }

    /** Whether it would deliver sooner if the head moved on. */
    boolean couldGoFaster() {
        boolean idle = sending == 0 && toSend.isEmpty();
        return judge != null && !isHeld() && detached < cursors.size() && window.isBelow(idle ? 1 : 4);
    }

    void add(Delivery delivery) {
        window.add(delivery.routed);
        if (keys.join(delivery)) {
            ready(delivery);
        }
    }

    /** Lets a delivery go, because it is settled or is to be read again. */
    void remove(Delivery delivery) {
        if (delivery.state == Delivery.State.READY) {
            queueFor(delivery).removeLastOccurrence(delivery);
        } else if (delivery.timer != null) {
            delivery.timer.cancel();
        }
        delivery.state = Delivery.State.GONE;
        delivery.cursor.unlink(delivery);
        Delivery next = keys.leave(delivery);
        if (next != null) {
            ready(next);
        }
        if (window.remove(delivery.routed) || (isBehind() && hasRoom())) {
            scheduler.catchUp().look();
        }
        scheduler.requestTurn();
    }

    /** Starts every attempt that may start. */
    void pump(long now) {
        while (storing < LETTERS_AT_ONCE && !toStore.isEmpty()) {
            start(toStore.remove(), now);
        }
        if (judge == null || subscription == null) {
            return;
        }
        while (judge.admits(now) && sending < subscription.concurrency() && !toSend.isEmpty()) {
            start(toSend.remove(), now);
        }
        long wait = judge.isHeld() && wakeUp == null ? judge.nanosUntilChange(now) : 0;
        if (wait > 0) {
            wakeUp = scheduler.loop().schedule(wait, () -> {
                wakeUp = null;
                scheduler.activate(this);
            });
        }
        if (isBehind() && hasRoom()) {
            scheduler.catchUp().look();
        }
    }

    /** The subscriber's turn is over, whatever the rest of the route does. */
    Verdict replied(Delivery delivery, long ticket, Reply reply) {
        sending--;
        scheduler.activate(this);
        boolean wasHeld = isHeld();
        Verdict verdict = requireNonNull(judge).judge(delivery, ticket, reply, scheduler.now());
        if (isHeld() && !wasHeld) {
            cursors.forEach(cursor -> cursor.shed(window::overflows));
        }
        return verdict;
    }

    /** A route that was to call the subscriber has ended without doing so. */
    void abandoned(long ticket) {
        sending--;
        requireNonNull(judge).abandon(ticket);
        scheduler.activate(this);
    }

    void storeEnded() {
        storing--;
        scheduler.activate(this);
    }

    void stored(Delivery delivery, DeadLetter letter) {
        storeFailing = false;
        Failure failure = letter.failure();
        LOG.warn(
                "{}: dead-lettered {} ({}): {}",
                this,
                letter.origin(),
                failure.reason().label(),
                failure.detail());
        remove(delivery);
    }

    void notStored(Delivery delivery, String why) {
        if (!storeFailing && !delivery.cursor.partition.isClosed()) {
            storeFailing = true;
            LOG.error("{}: holds its place, because a dead letter cannot be stored: {}", this, why);
        }
        delivery.failedStores++;
        retry(delivery, TimeUnit.SECONDS.toNanos(Math.min(LONGEST_STORE_WAIT_SECONDS, delivery.failedStores)));
    }

    void retry(Delivery delivery, long delayNanos) {
        if (delivery.cursor.partition.isClosed()) {
            remove(delivery);
            return;
        }
        delivery.state = Delivery.State.WAITING;
        delivery.timer = scheduler.loop().schedule(delayNanos, () -> {
            delivery.timer = null;
            ready(delivery);
        });
    }

    @Override
    public String toString() {
        return subscription == null ? "The check for malformed records" : subscription.toString();
    }

    private void ready(Delivery delivery) {
        delivery.state = Delivery.State.READY;
        queueFor(delivery).add(delivery);
        scheduler.activate(this);
    }

    private Deque<Delivery> queueFor(Delivery delivery) {
        return delivery.failure == null ? toSend : toStore;
    }

    private void start(Delivery delivery, long now) {
        if (!delivery.cursor.partition.source.isOwned(now)) {
            retry(delivery, UNOWNED_NANOS);
            return;
        }
        delivery.state = Delivery.State.RUNNING;
        delivery.cursor.started(delivery);
        if (delivery.failure == null) {
            sending++;
            scheduler.run(new Attempt(scheduler, delivery, requireNonNull(judge).begin()));
        } else {
            storing++;
            scheduler.run(new Attempt(scheduler, delivery, Attempt.LETTER_ONLY));
        }
    }
}
