package dev.serai.deadletter;

import dev.serai.store.Database;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Dead letters in the store's table, for a bus that declares no queue. */
public final class TableQueue implements DeadLetterQueue {
    private final Database store;

    public TableQueue(Database store) {
        this.store = store;
    }

    @Override
    public CompletableFuture<?> store(DeadLetter letter) {
        Failure failure = letter.failure();
        String id = UUID.randomUUID().toString();
        return store.write(sql -> sql.update(
                "INSERT INTO dead_letters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                letter.namespace(),
                letter.subscription(),
                failure.reason().label(),
                failure.detail(),
                failure.attempts(),
                failure.status(),
                failure.excerpt(),
                letter.origin(),
                letter.time().toString(),
                letter.body()));
    }
}
