package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Loop;
import dev.serai.deadletter.DeadLetter;
import dev.serai.delivery.subscriber.Reply;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscription's window: its unsettled deliveries, in a lane for each key. Only the first of a lane runs, so a retry
 * holds its own key and no other. The window for malformed records has no subscription, and only stores letters.
 */
final class Lanes {
    private static final Logger LOG = LoggerFactory.getLogger(Lanes.class);
    private static final int LEAST_EVENTS = 2048;

    /** A held subscription keeps enough to probe with different keys. */
    private static final int HELD_EVENTS = 256;

    private static final int LETTERS_AT_ONCE = 8;
    private static final long UNOWNED_NANOS = Duration.ofMillis(250).toNanos();

    final @Nullable Subscription subscription;
    private final @Nullable Judge judge;
    private final Scheduler scheduler;
    private final Budget budget;
    private final int mostEvents;
    private final int plenty;
    private final Set<Cursor> cursors = new LinkedHashSet<>();
    private final Map<String, Delivery> lastByKey = new HashMap<>();
    private final Deque<Delivery> toSend = new ArrayDeque<>();
    private final Deque<Delivery> toStore = new ArrayDeque<>();
    private int detached;
    private int events;
    private long bytes;
    private int sending;
    private int storing;
    private boolean storeFailing;
    private Loop.@Nullable Timer wakeUp;

    /** Whether the scheduler will call {@link #pump} in its next turn. */
    boolean due;

    Lanes(
            @Nullable Subscription subscription,
            int subscriptions,
            Scheduler scheduler,
            Budget budget,
            RandomGenerator random) {
        this.subscription = subscription;
        this.judge = subscription == null
                ? null
                : new Judge(subscription, random, scheduler.loop().nanoTime());
        this.scheduler = scheduler;
        this.budget = budget;
        this.mostEvents = Math.max(LEAST_EVENTS, subscription == null ? 0 : 16 * subscription.concurrency());
        this.plenty =
                Math.max(LEAST_EVENTS / 2 / subscriptions, subscription == null ? 0 : 2 * subscription.concurrency());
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

    boolean isFull(Routed next) {
        return isFilled(1) || (next.holders == 0 && budget.isSpent());
    }

    /** Whether it has enough to stay busy, so that more would only wait. */
    boolean hasPlenty() {
        return events >= plenty && sending > 0;
    }

    /** Whether a catch-up read is worth its cost. */
    boolean hasRoom() {
        return !isFilled(2) && !budget.isSpent();
    }

    /** Whether it would deliver sooner if the head moved on. */
    boolean couldGoFaster() {
        boolean idle = sending == 0 && toSend.isEmpty();
        return judge != null && !isHeld() && detached < cursors.size() && !budget.isSpent() && !isFilled(idle ? 1 : 4);
    }

    int freeEvents() {
        return (isHeld() ? HELD_EVENTS : mostEvents) - events;
    }

    long freeBytes() {
        return budget.share(!isHeld()) - bytes;
    }

    void add(Delivery delivery) {
        events++;
        bytes += delivery.routed.weight + Budget.DELIVERY_WEIGHT;
        budget.take(delivery.routed);
        String key = key(delivery);
        Delivery ahead = key == null ? null : lastByKey.put(key, delivery);
        if (ahead == null) {
            ready(delivery);
        } else {
            ahead.behind = delivery;
            delivery.ahead = ahead;
        }
    }

    /** Takes a delivery out of the window, because it is settled or is to be read again. */
    void remove(Delivery delivery) {
        if (delivery.state == Delivery.State.READY) {
            (delivery.failure == null ? toSend : toStore).removeLastOccurrence(delivery);
        } else if (delivery.timer != null) {
            delivery.timer.cancel();
        }
        delivery.state = Delivery.State.GONE;
        delivery.cursor.unlink(delivery);
        leaveLane(delivery);
        events--;
        bytes -= delivery.routed.weight + Budget.DELIVERY_WEIGHT;
        boolean wasSpent = budget.isSpent();
        budget.release(delivery.routed);
        if (wasSpent || (isBehind() && hasRoom())) {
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
            cursors.forEach(cursor -> cursor.shed(() -> isFilled(1) && events > 1));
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
        LOG.warn(
                "{}: dead-lettered {} ({}): {}",
                this,
                letter.origin(),
                letter.failure().reason().label(),
                letter.failure().detail());
        remove(delivery);
    }

    void notStored(Delivery delivery, String why) {
        if (!storeFailing) {
            storeFailing = true;
            LOG.error("{}: holds its place, because a dead letter cannot be stored: {}", this, why);
        }
        long seconds = Math.min(10, ++delivery.failedStores);
        retry(delivery, TimeUnit.SECONDS.toNanos(seconds));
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
        return subscription == null ? "Malformed records" : subscription.toString();
    }

    /** Whether at least one part in {@code parts} of the window is in use. An empty window takes any one event. */
    private boolean isFilled(int parts) {
        boolean held = isHeld();
        return events > 0
                && (events * parts >= (held ? HELD_EVENTS : mostEvents) || bytes * parts >= budget.share(!held));
    }

    private void ready(Delivery delivery) {
        delivery.state = Delivery.State.READY;
        (delivery.failure == null ? toSend : toStore).add(delivery);
        scheduler.activate(this);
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

    private void leaveLane(Delivery delivery) {
        String key = key(delivery);
        Delivery ahead = delivery.ahead;
        Delivery behind = delivery.behind;
        delivery.ahead = null;
        delivery.behind = null;
        if (ahead != null) {
            ahead.behind = behind;
        }
        if (behind != null) {
            behind.ahead = ahead;
            if (ahead == null) {
                ready(behind);
            }
        } else if (key != null && ahead != null) {
            lastByKey.put(key, ahead);
        } else if (key != null) {
            lastByKey.remove(key);
        }
    }

    /** An ordering is only a choice of key. */
    private @Nullable String key(Delivery delivery) {
        if (subscription == null) {
            return null;
        }
        return switch (subscription.ordering()) {
            case KEY -> delivery.routed.key();
            case STRICT -> "";
            case NONE -> null;
        };
    }
}
