package dev.serai.state;

import dev.serai.concurrent.TaskFailures;
import dev.serai.history.RunRecord;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The services that the reconcilers of all engines share. {@code runStore} stores run records without blocking. */
public record ReconcilerDependencies(
        LiveSubscriptions live,
        Function<List<RunRecord>, CompletableFuture<?>> runStore,
        String runStoreId,
        TaskFailures failures,
        Clock clock) {
    CompletableFuture<?> storeRuns(List<RunRecord> records) {
        return runStore.apply(records);
    }
}
