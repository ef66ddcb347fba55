package dev.serai.concurrent;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A blocking query whose callers wait for only a limited time. Callers share the query that is running, so a server that hangs holds
 * one thread however often it is asked. Thread-safe.
 */
public final class TimedQuery<T> {
    private static final Logger LOG = LoggerFactory.getLogger(TimedQuery.class);

    private final Supplier<T> query;
    private final Executor executor;
    private final Duration timeout;
    private @Nullable CompletableFuture<T> running;

    public TimedQuery(Supplier<T> query, Executor executor, Duration timeout) {
        this.query = query;
        this.executor = executor;
        this.timeout = timeout;
    }

    /** The result is empty if the query fails or takes too long. */
    public synchronized CompletableFuture<Optional<T>> ask() {
        if (running == null || running.isDone()) {
            running = CompletableFuture.supplyAsync(query, executor);
        }
        return running.thenApply(Optional::of)
                .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                .exceptionally(failure -> {
                    LOG.debug("A query has no answer", failure);
                    return Optional.empty();
                });
    }
}
