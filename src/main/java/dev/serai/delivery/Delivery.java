package dev.serai.delivery;

import dev.serai.concurrent.Loop;
import dev.serai.deadletter.Failure;
import org.jspecify.annotations.Nullable;

/**
 * One event that one subscription has not settled.
 *
 * <pre>
 * QUEUED ──► READY ──► RUNNING ──► GONE     delivered, filtered out or dead-lettered
 *              ▲          │
 *              └─ WAITING ◄┘                on a timer
 * </pre>
 *
 * It is also {@code GONE} once it is dropped, to be read again later or by another instance.
 */
final class Delivery {
    enum State {
        /** Behind an earlier event with its key. */
        QUEUED,
        READY,
        RUNNING,
        WAITING,
        GONE
    }

    final Routed routed;
    final Cursor cursor;

    /** Counts up within the cursor. */
    final long number;

    State state = State.QUEUED;

    /** Its neighbours among the cursor's unsettled deliveries, by position. */
    @Nullable
    Delivery earlier, later;

    /** Its neighbours among the deliveries with its key. */
    @Nullable
    Delivery ahead, behind;

    Loop.@Nullable Timer timer;

    /** Null until an attempt fails. */
    @Nullable
    Tries tries;

    /** Once set, the subscriber is not called again and only the dead letter remains to be stored. */
    @Nullable
    Failure failure;

    int failedStores;

    Delivery(Routed routed, Cursor cursor, long number) {
        this.routed = routed;
        this.cursor = cursor;
        this.number = number;
        this.failure = routed.failure;
    }
}
