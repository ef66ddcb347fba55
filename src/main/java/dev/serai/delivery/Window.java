package dev.serai.delivery;

import java.util.function.BooleanSupplier;

/** How much one subscription holds in memory, and may. An empty window takes any one event. */
final class Window {
    private static final int LEAST_EVENTS = 2048;

    /** A held subscription keeps enough to probe with different keys. */
    private static final int HELD_EVENTS = 256;

    private final Budget budget;
    private final BooleanSupplier held;
    private int mostEvents = LEAST_EVENTS;
    private int plenty;
    private int events;
    private long bytes;

    Window(Budget budget, BooleanSupplier held) {
        this.budget = budget;
        this.held = held;
    }

    void size(int concurrency, int eventsInARequest) {
        int inFlight = concurrency * eventsInARequest;
        mostEvents = Math.max(LEAST_EVENTS, Math.max(16 * concurrency, 2 * inFlight));
        plenty = Math.max(LEAST_EVENTS / budget.windows(), inFlight + inFlight / 4);
    }

    void add(Routed routed) {
        events++;
        bytes += routed.weight + Budget.DELIVERY_WEIGHT;
        budget.take(routed);
    }

    /** Says whether the budget was spent until now, and so kept every subscription waiting. */
    boolean remove(Routed routed) {
        boolean wasSpent = budget.isSpent();
        events--;
        bytes -= routed.weight + Budget.DELIVERY_WEIGHT;
        budget.release(routed);
        return wasSpent;
    }

    boolean isFull(Routed next) {
        return isFilled(1) || (next.holders == 0 && budget.isSpent());
    }

    /** Whether it holds more than it may now take, as it can once it is held. */
    boolean overflows() {
        return events > 1 && isFilled(1);
    }

    /** Whether less than one part in {@code parts} is in use, and there is memory for more. */
    boolean isBelow(int parts) {
        return !isFilled(parts) && !budget.isSpent();
    }

    /** Whether it has enough to keep its subscriber busy, so that more would only wait. */
    boolean hasPlenty() {
        return events >= plenty;
    }

    int freeEvents() {
        return mostEvents() - events;
    }

    long freeBytes() {
        return mostBytes() - bytes;
    }

    private boolean isFilled(int parts) {
        return events > 0 && (events * parts >= mostEvents() || bytes * parts >= mostBytes());
    }

    private int mostEvents() {
        return held.getAsBoolean() ? HELD_EVENTS : mostEvents;
    }

    private long mostBytes() {
        return budget.share(!held.getAsBoolean());
    }
}
