package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Loop;
import dev.serai.config.compile.Subscription;
import dev.serai.engine.Position;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorAssignment;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SubscriptionStateStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An owned partition with every subscription's cursor in it. It passes the records that are read to the cursors that they match. */
final class Partition {
    final PartitionState state;

    /** The catch-up read that is running, or null. */
    @Nullable
    CatchUpRead catchUpRead;

    private final Loop loop;
    private final Function<String, @Nullable SubscriptionDispatcher> dispatchers;

    /** By subscription key. */
    private final Map<String, Cursor> cursors = new LinkedHashMap<>();

    /** The cursors of removed subscriptions, until their running attempts have ended and their last checkpoints are taken. */
    private final Set<Cursor> draining = new LinkedHashSet<>();

    private final Position malformedCheckedFrom;
    private boolean reading = true;
    private boolean closed;

    /** {@code onLagging} is told whenever a cursor needs catch-up. */
    Partition(
            String name,
            PartitionSource source,
            CheckpointStore.Assignment assignment,
            Loop loop,
            Function<String, @Nullable SubscriptionDispatcher> dispatchers,
            Consumer<Partition> onLagging) {
        this.state = new PartitionState(name, source, assignment.consumerPosition(), () -> onLagging.accept(this));
        this.loop = loop;
        this.dispatchers = dispatchers;
        this.malformedCheckedFrom = assignment.checkedFrom();
    }

    /**
     * Opens a cursor for each assignment. An existing cursor keeps its deliveries, unless its subscription was moved. Every record that is
     * offered afterwards must have been matched against these subscriptions.
     */
    void assign(List<CursorAssignment> assignments) {
        loop.assertCurrentThread();
        if (!reading) {
            return;
        }
        Optional.ofNullable(catchUpRead).ifPresent(CatchUpRead::discard);
        Set<Cursor> unassigned = new LinkedHashSet<>(cursors.values());
        for (CursorAssignment assignment : assignments) {
            SubscriptionDispatcher dispatcher = dispatchers.apply(assignment.key());
            if (dispatcher != null) {
                unassigned.remove(cursors.get(assignment.key()));
                assign(dispatcher, assignment);
            }
        }
        for (Cursor cursor : unassigned) {
            cursor.dropUnstarted();
            cursor.block();
            draining.add(cursor);
        }
    }

    /** Unblocks the cursors whose subscriptions have finished the parent shards, which are all except those with the given serials. */
    void unblockAllExcept(Set<Long> blockedSerials) {
        loop.assertCurrentThread();
        cursors.values().stream()
                .filter(cursor -> reading
                        && cursor.isBlocked()
                        && !blockedSerials.contains(cursor.serial)
                        && !draining.contains(cursor))
                .forEach(Cursor::unblock);
    }

    /** Returns null for a subscription that was removed after the record was matched. */
    @Nullable
    Cursor cursor(Subscription subscription) {
        return cursors.get(subscription.key());
    }

    /** Offers the live reader's next record to the attached cursors. */
    void offerLive(MatchedRecord record) {
        forEachRecipient(record, (cursor, next) -> {
            if (cursor.isAttached()) {
                cursor.offer(next);
            }
        });
        if (catchUpRead != null) {
            catchUpRead.addLiveRecord(record);
        }
    }

    /** Passes a record to {@code action} with each cursor that it concerns. */
    void forEachRecipient(MatchedRecord record, BiConsumer<Cursor, MatchedRecord> action) {
        if (record.isMalformed()) {
            // A subscription that starts in the past can read records from before the check for malformed records
            // began.
            Collection<Cursor> recipients = record.position.isBefore(malformedCheckedFrom)
                    ? cursors.values()
                    : List.of(requireNonNull(cursors.get(SubscriptionStateStore.MALFORMED)));
            recipients.forEach(cursor -> action.accept(cursor, record));
        }
        for (int i = 0; i < record.matches.size(); i++) {
            Cursor cursor = cursor(record.matches.get(i));
            if (cursor != null) {
                action.accept(cursor, record);
            }
        }
    }

    /** Returns each cursor's checkpoint by its serial, or null if none can have moved since the last call. */
    @Nullable
    Map<Long, CursorCheckpoint> changedCheckpoints() {
        loop.assertCurrentThread();
        Map<Long, CursorCheckpoint> moved =
                (state.takeChanged() || !draining.isEmpty()) && !closed ? checkpoints() : null;
        draining.stream().filter(cursor -> !cursor.isBusy()).toList().forEach(this::remove);
        return moved;
    }

    boolean isReading() {
        return reading;
    }

    /** Takes no more records, and keeps only the deliveries that lie before one that has started. */
    void stopReading() {
        loop.assertCurrentThread();
        reading = false;
        cursors.values().forEach(Cursor::dropUnstarted);
    }

    /** Returns whether an attempt is running. */
    boolean isRunning() {
        return cursors.values().stream()
                .flatMap(Cursor::deliveries)
                .anyMatch(delivery -> delivery.state == Delivery.State.RUNNING);
    }

    boolean isBusy() {
        return cursors.values().stream().anyMatch(Cursor::isBusy);
    }

    /** Closes every cursor, and returns the last checkpoints. */
    Map<Long, CursorCheckpoint> close() {
        loop.assertCurrentThread();
        Map<Long, CursorCheckpoint> last = checkpoints();
        reading = false;
        closed = true;
        cursors.values().forEach(this::closeCursor);
        return last;
    }

    private void assign(SubscriptionDispatcher dispatcher, CursorAssignment assignment) {
        Cursor existing = cursors.get(assignment.key());
        if (existing != null && existing.serial == assignment.serial()) {
            if ((draining.remove(existing) || existing.isBlocked()) && !assignment.blocked()) {
                existing.unblock();
            }
            existing.setFilter(assignment.filterDefinition());
            return;
        }
        Optional.ofNullable(existing).ifPresent(this::remove);
        Cursor cursor = dispatcher.openCursor(state, assignment);
        cursors.put(assignment.key(), cursor);
        Optional.ofNullable(assignment.loss()).ifPresent(loss -> cursor.reportLoss(assignment.position(), loss));
    }

    private void remove(Cursor cursor) {
        cursors.remove(cursor.queue.context.key);
        draining.remove(cursor);

        closeCursor(cursor);
    }

    private void closeCursor(Cursor cursor) {
        requireNonNull(dispatchers.apply(cursor.queue.context.key)).closeCursor(cursor);
    }

    private Map<Long, CursorCheckpoint> checkpoints() {
        Map<Long, CursorCheckpoint> positions = new HashMap<>(2 * cursors.size());
        cursors.values().forEach(cursor -> positions.put(cursor.serial, cursor.checkpoint()));
        return positions;
    }
}
