package dev.serai.delivery;

/** One delivery's failed attempts. */
final class Tries {
    /** Every call of the subscriber. */
    int made;

    /** The calls that count towards {@code maxAttempts}. */
    int spent;

    /** The subscription's attempt counter when the last one failed. */
    long failedAt;
}
