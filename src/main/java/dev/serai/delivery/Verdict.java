package dev.serai.delivery;

import dev.serai.deadletter.Failure;

/** What follows from a subscriber's reply. */
sealed interface Verdict {
    Verdict DELIVERED = new Delivered();

    record Delivered() implements Verdict {}

    record Retry(long delayNanos) implements Verdict {}

    record GiveUp(Failure failure) implements Verdict {}
}
