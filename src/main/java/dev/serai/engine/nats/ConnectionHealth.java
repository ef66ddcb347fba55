package dev.serai.engine.nats;

import java.time.Duration;

/**
 * Tells when a connection's server no longer gets anything done. A server that is cut off from its cluster still answers pings, so
 * only the results of requests show that. Thread-safe.
 */
final class ConnectionHealth {
    private static final long MAX_FAILING_NANOS = Duration.ofSeconds(4).toNanos();

    private volatile long succeededAt = System.nanoTime();
    private volatile long failingSince = succeededAt;

    /** Notes a result that a server which is cut off could not have given, or a new connection. */
    void succeeded() {
        succeededAt = System.nanoTime();
    }

    /** Notes that a request which was sent at this {@link System#nanoTime} has had no usable answer. */
    void failed(long sentAt) {
        if (!isFailing()) {
            failingSince = sentAt;
        }
    }

    /** Returns whether nothing has succeeded for some seconds since a request that failed. */
    boolean isUnusable() {
        return isFailing() && System.nanoTime() - failingSince > MAX_FAILING_NANOS;
    }

    private boolean isFailing() {
        return failingSince - succeededAt > 0;
    }
}
