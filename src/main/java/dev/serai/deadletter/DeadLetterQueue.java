package dev.serai.deadletter;

import java.util.concurrent.CompletableFuture;

/** Where dead letters are kept. Thread-safe. */
public interface DeadLetterQueue extends AutoCloseable {
    /** Never blocks. Completes once the whole letter is durable. */
    CompletableFuture<?> store(DeadLetter letter);

    @Override
    default void close() {}
}
