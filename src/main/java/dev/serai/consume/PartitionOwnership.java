package dev.serai.consume;

import dev.serai.concurrent.TaskFailures;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.json.SafeText;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SettlementNote;
import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Claims partitions for a {@link PartitionHandler}, saves its checkpoints, and releases the partitions. Thread-safe; blocks. */
final class PartitionOwnership {
    /** One period of owning a partition. A partition that is revoked and assigned again gets a new one. */
    static final class Claim {
        /** The position at which the consumer opens the partition. */
        final Position from;

        /** The history of the records read so far. The consumer's thread sets it before it hands the records on. */
        volatile @Nullable String history;

        private Claim(Position from, @Nullable String history) {
            this.history = history;
            this.from = from;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(PartitionOwnership.class);

    private final String name;
    private final CheckpointStore checkpoints;
    private final PartitionHandler handler;
    private final AtomicReference<Map<String, Position>> progress = new AtomicReference<>(Map.of());
    private final Set<String> blockedForAll = ConcurrentHashMap.newKeySet();
    private volatile Map<String, Claim> claims = Map.of();
    private volatile boolean fenced;
    private boolean saveFailed;

    /** {@code name} names the engine or the feed in the log. */
    PartitionOwnership(String name, Log log, PartitionHandler handler, Clock clock) {
        this.name = name;
        this.checkpoints = new CheckpointStore(name, log, clock, handler.runStoreId());
        this.handler = handler;
    }

    /** Claims more partitions, applies the saved states to all owned ones, and returns the names of those that it has newly claimed. */
    synchronized Set<String> claim(Set<String> partitions) {
        addNotes();
        Map<String, CheckpointStore.Assignment> assignments = checkpoints.claim(partitions, handler::readStates);
        Map<String, Claim> owned = new HashMap<>(claims);
        Set<String> added = new HashSet<>();
        assignments.forEach((partition, assignment) -> {
            if (owned.putIfAbsent(partition, new Claim(assignment.consumerPosition(), assignment.history())) == null) {
                added.add(partition);
            }
            if (checkpoints.isBlockedForAll(partition)) {
                blockedForAll.add(partition);
            } else {
                blockedForAll.remove(partition);
            }
        });
        // The claims are noted first, so that the partitions are released even if the handler throws.
        claims = Map.copyOf(owned);
        progress.set(checkpoints.slowest());
        handler.onPartitionCounts(checkpoints.partitionCount(), owned.size());
        if (checkpoints.hasUnsavedPass()) {
            save(Map.of(), owned);
        }
        handler.assign(assignments);
        return added;
    }

    /** Returns the present claims by partition. Later changes do not show in the map. */
    Map<String, Claim> claims() {
        return claims;
    }

    /** Returns whether everybody must first finish the partition's parent shards, so that reading it can wait. */
    boolean isBlockedForAll(String partition) {
        return blockedForAll.contains(partition);
    }

    /** Returns whether another instance has claimed one of the partitions. */
    boolean isFenced() {
        return fenced;
    }

    /** Returns the slowest position in each partition, if partitions were claimed or checkpoints saved since the last call. */
    Map<String, Position> takeProgress() {
        return progress.getAndSet(Map.of());
    }

    synchronized void checkpoint() {
        Map<String, Map<Long, CursorCheckpoint>> changed = handler.changedCheckpoints();
        boolean hasNotes = addNotes();
        if (checkpoints.findClaimedEnds() || hasNotes || !changed.isEmpty() || saveFailed) {
            save(changed, claims);
        }
        refreshBlocked();
    }

    /** Releases the partitions. If {@code orderly}, running work may finish first, and the last checkpoints are saved. */
    synchronized void release(Set<String> partitions, boolean orderly) {
        Map<String, Claim> before = claims;
        Map<String, Claim> kept = new HashMap<>(claims);
        kept.keySet().removeAll(partitions);
        claims = Map.copyOf(kept);
        Map<String, Map<Long, CursorCheckpoint>> last = handler.release(partitions, orderly);
        addNotes();
        if (orderly && (!last.isEmpty() || saveFailed)) {
            last.keySet().forEach(checkpoints::markReleased);
            save(last, before);
        }
        checkpoints.release(partitions);
        blockedForAll.removeAll(partitions);
        handler.onPartitionCounts(checkpoints.partitionCount(), claims.size());
    }

    /** Returns whether there were any notes. Call it after positions are taken from the handler, so that they are not saved without their notes. */
    private boolean addNotes() {
        Map<String, List<SettlementNote>> notes = handler.takeNotes();
        notes.forEach(checkpoints::note);
        return !notes.isEmpty();
    }

    private void refreshBlocked() {
        try {
            for (String partition : checkpoints.refreshBlocked()) {
                handler.unblockAllExcept(partition, checkpoints.blockedSerials(partition));
                blockedForAll.remove(partition);
            }
        } catch (RuntimeException e) {
            LOG.debug("The checkpoints of {} cannot be read", name, e);
        }
    }

    private void save(Map<String, Map<Long, CursorCheckpoint>> positions, Map<String, Claim> owned) {
        owned.forEach((partition, claim) -> checkpoints.updateHistory(partition, claim.history));
        positions.forEach(checkpoints::update);
        boolean failedBefore = saveFailed;
        saveFailed = true;
        try {
            if (!checkpoints.save()) {
                fenced = true;
            }
            progress.set(checkpoints.slowest());
            saveFailed = false;
        } catch (RuntimeException e) {
            if (TaskFailures.isDefect(e)) {
                throw e;
            }
            if (!failedBefore) {
                LOG.warn(
                        "The positions in {} cannot be saved, so a restart would repeat events: {}",
                        name,
                        SafeText.of(e));
            }
        }
    }
}
