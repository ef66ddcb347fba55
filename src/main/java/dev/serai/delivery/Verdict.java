package dev.serai.delivery;

import dev.serai.deadletter.Failure;
import org.jspecify.annotations.Nullable;

/** What follows from a subscriber's reply. */
sealed interface Verdict {
    Verdict DELIVERED = new Delivered();

    record Delivered() implements Verdict {}

    /** {@code why} is null where the event has not failed. */
    record Retry(long delayNanos, @Nullable String why) implements Verdict {}

    /** It is to be dead-lettered. */
    record GiveUp(Failure failure) implements Verdict {}

    record Halt(Failure failure) implements Verdict {}

    record Skip(Failure failure) implements Verdict {}
}
