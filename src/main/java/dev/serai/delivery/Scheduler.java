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

    /** Short turns use few connections over and over, which keeps them in the processor's cache. */
    private static final int STARTS_PER_TURN = 16;

    private final Loop loop;
    private final Clock clock;
    private final Function<Subscription, Subscriber> subscribers;
    private final List<Lanes> windows = new ArrayList<>();
    private final List<Inbox> inboxes = new CopyOnWriteArrayList<>();
    private final CatchUp catchUp;
    private final Slack slack;
    private final Deque<Lanes> due = new ArrayDeque<>();
    private final Runnable turn = this::turn;
    private final Runnable endTurn = this::endTurn;
    private Attempt.@Nullable Route route;
    private boolean turnRequested;
    private boolean moreToDo;
    private int started;
    private long now;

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
        this.slack = new Slack(loop, this::requestTurn);
        this.catchUp = new CatchUp(this, readers);
        Budget budget = new Budget(budgetBytes, subscriptions.size() + 1);
        subscriptions.forEach(subscription -> windows.add(new Lanes(subscription, this, budget, random)));
        windows.add(new Lanes(null, this, budget, random));
    }

    /** Sets the route that attempts take. Without one, none starts. Thread-safe. */
    public void deliverThrough(Attempt.@Nullable Route next) {
        loop.execute(() -> {
            route = next;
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
            slack.workBegan(now);
            loop.execute(turn);
        }
    }

    void run(Attempt attempt) {
        started++;
        requireNonNull(route).start(attempt);
    }

    boolean isSaturated() {
        return slack.isSaturated();
    }

    /** Asked by a head that has met a full window. */
    boolean anyCouldGoFaster() {
        return slack.hasTimeToSpare() && windows.stream().anyMatch(Lanes::couldGoFaster);
    }

    private void turn() {
        now = loop.nanoTime();
        boolean waiting = false;
        for (Inbox inbox : inboxes) {
            waiting |= inbox.advance();
        }
        slack.observe(waiting, now);
        moreToDo = false;
        started = 0;
        for (int count = route == null ? 0 : due.size(); count > 0 && started < STARTS_PER_TURN; count--) {
            Lanes lanes = due.remove();
            lanes.due = false;
            lanes.pump(now);
        }
        catchUp.startReads();
        // Subscribers flush in tasks of their own, which are part of this turn's work.
        loop.execute(endTurn);
    }

    private void endTurn() {
        if (started >= STARTS_PER_TURN && !due.isEmpty()) {
            // Unlike a queued task, a timer lets the loop read the replies that have come.
            loop.schedule(0, turn);
            return;
        }
        slack.workEnded(loop.nanoTime());
        turnRequested = false;
        if (moreToDo) {
            requestTurn();
        }
    }
}
