package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Position;
import dev.serai.state.CheckpointStore;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes the records of one catch-up read to one cursor: to its deferred keys and, if the read reaches its position, to the cursor itself. */
final class CursorFeed {
    /** A read that a cursor wants. {@code key} is null for a read from the cursor's own position. */
    record Wanted(Cursor cursor, @Nullable DeferredKey key, Position from) {}

    private static final int MIN_READ_SIZE = 16, MAX_READ_SIZE = 2048;

    private final Cursor cursor;
    private final SubscriptionQueue queue;
    private final Position end;
    private final @Nullable DeferredKeys deferred;
    private final List<DeferredKey> keys;
    private final int maxInMemoryPerKey;
    private final boolean readsCursor;
    private boolean feedsCursor;
    private boolean allKeysSuspected;

    /** The read has every record from {@code from} up to {@code end}. */
    CursorFeed(Cursor cursor, Position from, Position end) {
        this.cursor = cursor;
        this.queue = cursor.queue;
        this.end = end;
        this.deferred = cursor.deferred();
        this.maxInMemoryPerKey = deferred == null
                ? 0
                : Math.max(
                        2,
                        queue.window.capacity() / 2 / Math.max(1, deferred.due().size()));
        this.keys = deferred == null ? List.of() : deferred.beginRead(from, end);
        this.readsCursor = !cursor.isAttached() && !cursor.next().isBefore(from) && !end.isBefore(cursor.next());
        this.feedsCursor = readsCursor;
    }

    /**
     * Returns the read that a cursor wants most, or null. A cursor that takes no events still wants one small read of a backlog that it
     * has never seen, which tells the age of that backlog.
     *
     * @param after prefers the deferred keys after this position, if it is not null
     * @param keysFirst prefers a deferred key to the cursor's own position
     */
    static @Nullable Wanted wanted(Cursor cursor, @Nullable Position after, boolean keysFirst) {
        SubscriptionQueue queue = cursor.queue;
        DeliveryWindow window = queue.window;
        DeferredKeys deferred = cursor.deferred();
        DeferredKey key = deferred == null
                ? null
                : queue.probeKey != null && deferred.isDue(queue.probeKey)
                        ? queue.probeKey
                        : deferred.nextToRead(after);
        boolean readKey =
                key != null && (key.storedAt == 0 || (queue.takesEvents(key) && window.hasRoom(window.deferred)));
        boolean readCursor = !cursor.isAttached()
                && (cursor.takesEvents() ? window.hasRoom(window.inOrder) : cursor.hasUnseenBacklog());

        if (key != null && readKey && (keysFirst || !readCursor)) {
            return new Wanted(cursor, key, key.from);
        }
        return readCursor ? new Wanted(cursor, null, cursor.next()) : null;
    }

    /** Returns how many records a read should ask for. */
    static int readSize(Wanted wanted) {
        Cursor cursor = wanted.cursor();
        if (cursor.queue.context.isHeld()) {
            return MAX_READ_SIZE / 8;
        }
        return wanted.key() == null
                ? Math.max(MIN_READ_SIZE, cursor.queue.window.freeEvents())
                : Math.min(
                        MAX_READ_SIZE,
                        Math.max(
                                wanted.key().readSize,
                                requireNonNull(cursor.deferred()).wantingReadCount()));
    }

    /** Moves the cursor and its deferred keys past the records that the engine has deleted, and reports the loss. */
    static void skipDeleted(Cursor cursor, Position earliest) {
        Position lostFrom = cursor.deferredKeys().map(key -> key.from).reduce(cursor.fedUpTo(), Position::min);
        if (lostFrom.isBefore(earliest)) {
            cursor.reportLoss(lostFrom, CheckpointStore.describeLoss(cursor.origin(lostFrom), cursor.origin(earliest)));
            if (cursor.fedUpTo().isBefore(earliest)) {
                cursor.moveTo(earliest);
            }
            for (DeferredKey key : cursor.deferredKeys()
                    .filter(each -> each.from.isBefore(earliest))
                    .toList()) {
                requireNonNull(cursor.deferred()).unindex(key);
                advance(key, earliest);
                key.first = key.isSingleEvent() ? key.first : earliest;
                continueOrRemove(cursor, key);
            }
        }
    }

    boolean isEmpty() {
        return !readsCursor && keys.isEmpty();
    }

    /** Takes the read's next record that concerns the cursor. */
    void offer(MatchedRecord record) {
        if (cursor.isLeftOut(record.position)) {
            return;
        }
        boolean offeredBefore = record.position.isBefore(cursor.fedUpTo());
        if (offeredBefore) {
            offerToKey(record);
        } else if (feedsCursor) {
            boolean belongsToKey = !cursor.needsInMemory(record);
            feedsCursor = cursor.offer(record);
            if (belongsToKey) {
                offerToKey(record);
            }
        }
    }

    /** Records how far the cursor and its keys have been read. */
    void finish() {
        if (feedsCursor) {
            cursor.moveTo(end);
        }
        if (readsCursor && queue.probeDue && !queue.hasIdleDeliveries()) {
            queue.searchedForProbe = true;
            queue.activate();
        }
        for (DeferredKey key : keys) {
            if (key.beingRead) {
                key.beingRead = false;
                advance(key, end.min(cursor.fedUpTo()));
                key.refillAt = Integer.MAX_VALUE;
                key.readSize = Math.min(MAX_READ_SIZE, 2 * key.readSize);
            }
        }
        keys.forEach(key -> continueOrRemove(cursor, key));
        cursor.partition.markChanged();
    }

    private void offerToKey(MatchedRecord record) {
        if (deferred == null || keys.isEmpty()) {
            return;
        }
        // A step may have been added to the dispatch route since the keys were deferred.
        if (record.hasUnstableKey() && record.isStoredKeyKnown()) {
            Optional.ofNullable(deferred.get(record.storedKeyHash())).ifPresent(DeferredKey::suspectKeyChange);
        } else if (record.hasUnstableKey() && !allKeysSuspected) {
            allKeysSuspected = true;
            keys.forEach(DeferredKey::suspectKeyChange);
        }
        DeferredKey key = deferred.findBeingRead(record);
        if (key == null) {
            return;
        }
        key.storedAt = record.storedAt;
        boolean withinShare =
                key.inMemory == 0 || (!key.retrying && key.inMemory < maxInMemoryPerKey && queue.window.mayReadAhead());
        if (withinShare && queue.takesEvents(key) && cursor.tryAdd(record, key)) {
            key.onFound(record);
            key.history = null;
            if (key.isSingleEvent()) {
                cursor.remove(key);
            }
        } else {
            key.beingRead = false;
            advance(key, record.position);
            key.refillAt = key.inMemory / 2;
            key.readSize = Math.max(MIN_READ_SIZE, key.readSize * 3 / 4);
        }
    }

    private static void advance(DeferredKey key, Position to) {
        if (key.from.isBefore(to)) {
            key.from = to;
            key.history = null;
        }
    }

    private static void continueOrRemove(Cursor cursor, DeferredKey key) {
        if (key.charge == null) {
            return;
        }
        if (key.last.isBefore(key.from) || !key.from.isBefore(cursor.fedUpTo())) {
            cursor.remove(key);
            if (key.mayHaveMissedEvents()) {
                cursor.moveBackTo(key.first);
            }
        } else {
            requireNonNull(cursor.deferred()).index(key);
        }
    }
}
