package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Loop;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Groups the loop's work into turns. A new record or a reply only marks work as due. One turn then takes in records, starts attempts and
 * starts catch-up reads, so that requests leave in bursts.
 */
final class TurnScheduler {
    /** Starts the attempts of one subscription in the next turn after it is activated. */
    final class Task {
        private final LongConsumer startAttempts;
        private boolean queued;

        /** {@code startAttempts} gets the loop's time. */
        Task(LongConsumer startAttempts) {
            this.startAttempts = startAttempts;
        }

        void activate() {
            if (!queued) {
                queued = true;
                activeTasks.add(this);
            }
            requestTurn();
        }
    }

    /** Short turns reuse a few connections, which keeps those in the processor's cache. */
    private static final int MAX_STARTS_PER_TURN = 16;

    private final Loop loop;
    private final Clock clock;
    private final BooleanSupplier takeInRecords;
    private final Runnable startCatchUpReads;
    private final LoopUtilization utilization;
    private final Deque<Task> activeTasks = new ArrayDeque<>();
    private final Runnable turn = this::turn;
    private final Runnable endTurn = this::endTurn;
    private DeliveryAttempt.@Nullable Route route;
    private boolean turnRequested;
    private boolean moreToDo;
    private boolean catchUpRequested;
    private volatile boolean stopped;
    private int started;
    private long now;
    private long millis;

    /** The loop's time when {@link #millis} was read. */
    private long millisReadAt;

    /** {@code takeInRecords} returns whether a reader's records are left waiting for room. */
    TurnScheduler(Loop loop, Clock clock, BooleanSupplier takeInRecords, Runnable startCatchUpReads) {
        this.loop = loop;
        this.clock = clock;
        this.takeInRecords = takeInRecords;
        this.startCatchUpReads = startCatchUpReads;
        this.utilization = new LoopUtilization(loop, this::requestTurn);
    }

    /** Sets the route that attempts take. While it is null, no attempt starts. */
    void setRoute(DeliveryAttempt.@Nullable Route next) {
        route = next;
        requestTurn();
    }

    void start(DeliveryAttempt attempt) {
        started++;
        requireNonNull(route).start(attempt);
    }

    void requestTurn() {
        moreToDo = true;
        if (!turnRequested) {
            turnRequested = true;
            now = loop.nanoTime();
            utilization.workBegan(now);
            loop.execute(turn);
        }
    }

    /** Notes that a detached cursor may have room for more records. */
    void requestCatchUp() {
        catchUpRequested = true;
        requestTurn();
    }

    /** Returns whether catch-up was requested since the last call. */
    boolean takeCatchUpRequest() {
        boolean requested = catchUpRequested;
        catchUpRequested = false;
        return requested;
    }

    /** Returns the loop's time at the start of the present turn. */
    long now() {
        return now;
    }

    /** Returns the wall clock's time at the start of the present turn. */
    long millis() {
        return millis;
    }

    /** Returns the time from a wall-clock time until {@link #now}, without reading a clock. */
    long nanosSince(long epochMillis) {
        return (millis - epochMillis) * 1_000_000 + (now - millisReadAt);
    }

    LoopUtilization utilization() {
        return utilization;
    }

    /** Ends all turns for good. Thread-safe. */
    void stop() {
        stopped = true;
    }

    private void turn() {
        if (stopped) {
            return;
        }
        now = loop.nanoTime();
        millis = clock.millis();
        millisReadAt = now;
        utilization.observe(takeInRecords.getAsBoolean(), now);
        moreToDo = false;
        started = 0;
        for (int count = route == null ? 0 : activeTasks.size(); count > 0 && started < MAX_STARTS_PER_TURN; count--) {
            Task task = activeTasks.remove();
            task.queued = false;
            task.startAttempts.accept(now);
        }
        startCatchUpReads.run();
        // Subscribers flush their requests in tasks of their own, which belong to this turn's work.
        loop.execute(endTurn);
    }

    private void endTurn() {
        if (started >= MAX_STARTS_PER_TURN && !activeTasks.isEmpty()) {
            // Unlike a queued task, a timer lets the loop first read the replies that have arrived.
            loop.schedule(0, turn);
            return;
        }
        utilization.workEnded(loop.nanoTime());
        turnRequested = false;
        if (moreToDo) {
            requestTurn();
        }
    }
}
