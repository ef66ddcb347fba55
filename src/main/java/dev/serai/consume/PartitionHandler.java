package dev.serai.consume;

import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SettlementNote;
import dev.serai.state.SubscriptionStateStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link PartitionConsumer} reads a log for: the subscriptions of a bus, or one feed. The consumer calls {@link #changedCheckpoints}
 * and {@link #unblockAllExcept} on its checkpoint thread, and all other methods on its own thread.
 */
interface PartitionHandler {
    /** Reads the saved states of those who have a position in the log. */
    SubscriptionStateStore.Snapshot readStates();

    /** Returns whether {@link #readStates} may have changed since the last call. Throws if the handler can no longer take records. */
    default boolean pollStateChange() {
        return false;
    }

    /** Gives the start positions in every owned partition, for the states that were read last. */
    void assign(Map<String, CheckpointStore.Assignment> assignments);

    default void onPartitionCounts(int all, int owned) {}

    /**
     * Takes a batch, and may block meanwhile.
     *
     * @param from the position at which the partition was opened, which may lie inside the first record
     * @param keepAlive must be called before each use of the batch, and several times a second while waiting. It returns false once the
     *     partition has been revoked
     */
    void handle(RecordBatch batch, Position from, BooleanSupplier keepAlive)
            throws InterruptedException, ExecutionException;

    /** Returns the checkpoints, by partition and serial, that may have moved since the last call. */
    Map<String, Map<Long, CursorCheckpoint>> changedCheckpoints();

    /** Returns the id of the store that has the run records, or null if the handler writes none. */
    default @Nullable String runStoreId() {
        return null;
    }

    /** Returns what was observed since the last call, by partition. */
    default Map<String, List<SettlementNote>> takeNotes() {
        return Map.of();
    }

    /** Reports that only the given serials must still finish the partition's parent shards. */
    default void unblockAllExcept(String partition, Set<Long> blockedSerials) {}

    /** Stops using the partitions, and returns their last checkpoints. If {@code orderly}, running work may finish first. */
    Map<String, Map<Long, CursorCheckpoint>> release(Set<String> partitions, boolean orderly);
}
