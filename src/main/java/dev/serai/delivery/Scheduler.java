package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Loop;
import dev.serai.delivery.subscriber.Subscriber;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Runs all windows on one loop. Whatever arrives only marks work as due; one turn then moves the heads, starts catch-up
 * reads and starts every attempt, so that requests leave in bursts.
 */
public final class Scheduler {
    /** How many catch-up reads run at once. */
    public static final int CATCH_UP_READERS = 2;

    /** The least time between two warnings about the same trouble. */
    static final long WARNING_NANOS = Duration.ofSeconds(10).toNanos();

    private static final long REVIEW_NANOS = Duration.ofMillis(20).toNanos();

    /** Past this share of its time the loop is the limit, and leaving anyone behind would only add a second read. */
    private static final double SATURATED = 0.8;

    private final Loop loop;
    private final Clock clock;
    private final Function<Subscription, Subscriber> subscribers;
    private final List<Lanes> windows = new ArrayList<>();
    private final List<Inbox> inboxes = new CopyOnWriteArrayList<>();
    private final CatchUp catchUp;
    private final Deque<Lanes> due = new ArrayDeque<>();
    private final Runnable turn = this::turn;
    private final Runnable endTurn = this::endTurn;
    private Attempt.@Nullable Route route;
    private boolean turnRequested;
    private boolean moreToDo;
    private long now;
    private long busySince;
    private long busyNanos;
    private boolean reviewing;
    private boolean leaveBehind;

    /**
     * @param readers runs catch-up reads, which block
     * @param budgetBytes bounds the events in all windows together
     */
    public Scheduler(
            List<Subscription> subscriptions,
            Function<Subscription, Subscriber> subscribers,
            long budgetBytes,
            Loop loop,
            Executor readers,
            Clock clock,
            RandomGenerator random) {
        this.loop = loop;
        this.clock = clock;
        this.subscribers = subscribers;
        this.catchUp = new CatchUp(this, readers);
        Budget budget = new Budget(budgetBytes, subscriptions.size() + 1);
        subscriptions.forEach(subscription -> windows.add(new Lanes(subscription, this, budget, random)));
        windows.add(new Lanes(null, this, budget, random));
    }

    /** Sets the route that attempts take. Without one, none starts. Thread-safe. */
    public void deliverThrough(Attempt.@Nullable Route started) {
        loop.execute(() -> {
            route = started;
            requestTurn();
        });
    }

    Loop loop() {
        return loop;
    }

    Clock clock() {
        return clock;
    }

    /** The loop's time at the start of the present burst of work. */
    long now() {
        return now;
    }

    CatchUp catchUp() {
        return catchUp;
    }

    /** One for each subscription, by ordinal, and then the one for malformed records. */
    List<Lanes> windows() {
        return windows;
    }

    Subscriber subscriber(Subscription subscription) {
        return subscribers.apply(subscription);
    }

    /** Thread-safe. */
    Inbox newInbox() {
        Inbox inbox = new Inbox(this);
        inboxes.add(inbox);
        return inbox;
    }

    /** Thread-safe. */
    void dropInbox(Inbox inbox) {
        inboxes.remove(inbox);
    }

    void activate(Lanes lanes) {
        if (!lanes.due) {
            lanes.due = true;
            due.add(lanes);
        }
        requestTurn();
    }

    void requestTurn() {
        moreToDo = true;
        if (!turnRequested) {
            turnRequested = true;
            now = loop.nanoTime();
            busySince = now;
            loop.execute(turn);
        }
    }

    void run(Attempt attempt) {
        requireNonNull(route).start(attempt);
    }

    /** Asked by a head that has met a full window. */
    boolean anyCouldGoFaster() {
        return leaveBehind && windows.stream().anyMatch(Lanes::couldGoFaster);
    }

    private void turn() {
        now = loop.nanoTime();
        boolean waiting = false;
        for (Inbox inbox : inboxes) {
            waiting |= inbox.advance();
        }
        leaveBehind = false;
        if (waiting && !reviewing) {
            review();
        }
        moreToDo = false;
        for (int count = route == null ? 0 : due.size(); count > 0; count--) {
            Lanes lanes = due.remove();
            lanes.due = false;
            lanes.pump(now);
        }
        catchUp.startReads();
        // Subscribers flush in tasks of their own, which are part of this turn's work.
        loop.execute(endTurn);
    }

    private void endTurn() {
        busyNanos += loop.nanoTime() - busySince;
        turnRequested = false;
        if (moreToDo) {
            requestTurn();
        }
    }

    /** While a head waits, looks every so often at whether it should go on without those that hold it up. */
    private void review() {
        reviewing = true;
        long start = now;
        long busyBefore = busyNanos + (now - busySince);
        loop.schedule(REVIEW_NANOS, () -> {
            long time = loop.nanoTime();
            long busy = busyNanos + (turnRequested ? time - busySince : 0) - busyBefore;
            reviewing = false;
            leaveBehind = busy < SATURATED * (double) (time - start);
            requestTurn();
        });
    }
}
