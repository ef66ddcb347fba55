package dev.serai.delivery;

import dev.serai.catalog.Subscription;
import dev.serai.engine.Position;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An owned partition: how far its head has read, and every subscription's cursor in it. */
final class Partition {
    /** What a partition needs of its engine. */
    interface Source {
        /** Whether this instance can still count on owning it. Called before every attempt. */
        boolean isOwned(long now);

        /** Whether its events wait for others with their key. */
        default boolean isOrdered() {
            return true;
        }

        /** Reads and dispatches a range. Blocks. */
        Stretch read(String partition, Position from, Position until, int maxRecords, int maxBytes);

        String origin(String partition, Position position);
    }

    /** What is to be delivered of the positions from some start up to {@code next}. */
    record Stretch(List<Routed> routed, Position next) {}

    final String name;
    final Source source;
    private final Scheduler scheduler;

    /** By subscription ordinal. The last one is for malformed records. */
    private final List<Cursor> cursors = new ArrayList<>();

    private final Set<Cursor> detached = new LinkedHashSet<>();
    private final Position checkedFrom;
    private Position head;
    private boolean reading = true;
    private boolean closed;
    private boolean changed = true;

    /** Follows the head while a catch-up read is under way. */
    CatchUp.@Nullable Read read;

    /** @param checkedFrom where the cursor for malformed records began */
    Partition(String name, Source source, Scheduler scheduler, Position head, Position checkedFrom) {
        this.name = name;
        this.source = source;
        this.scheduler = scheduler;
        this.head = head;
        this.checkedFrom = checkedFrom;
    }

    /** Gives each window its cursor. */
    void open(List<Position> positions, BitSet barred) {
        for (Lanes lanes : scheduler.windows()) {
            Cursor cursor = new Cursor(this, lanes, positions.get(cursors.size()));
            lanes.adopt(cursor);
            if (barred.get(cursors.size())) {
                cursor.bar();
            } else {
                cursor.moveTo(cursor.next());
            }
            cursors.add(cursor);
        }
    }

    /** In place of {@link #open}, for a partition that is no log's. {@code emptied} runs when the cursor has no delivery left. */
    Cursor addCursor(Lanes lanes, Runnable emptied) {
        Cursor cursor = new Cursor(this, lanes, head);
        cursor.emptied = emptied;
        cursors.add(cursor);
        return cursor;
    }

    void liftBarsExcept(BitSet barred) {
        for (int i = 0; reading && i < cursors.size(); i++) {
            if (cursors.get(i).isBarred() && !barred.get(i)) {
                cursors.get(i).lift();
            }
        }
    }

    /** The first position that the head has not yet offered. */
    Position head() {
        return head;
    }

    void headAt(Position position) {
        head = head.max(position);
        changed = true;
    }

    Cursor cursor(Subscription subscription) {
        return cursors.get(subscription.ordinal());
    }

    Cursor malformedCursor() {
        return cursors.get(cursors.size() - 1);
    }

    /** Whether a malformed record here lies before all that this bus had read until a late subscription reached back. */
    boolean isUnchecked(Position position) {
        return position.isBefore(checkedFrom);
    }

    /** Hands the head's next event to the attached cursors that it concerns. One without room stays behind. */
    void offer(Routed routed) {
        if (routed.isMalformed()) {
            offer(routed, malformedCursor());
            if (isUnchecked(routed.position)) {
                cursors.subList(0, cursors.size() - 1).forEach(cursor -> offer(routed, cursor));
            }
        }
        for (int i = 0; i < routed.matches.size(); i++) {
            offer(routed, cursor(routed.matches.get(i)));
        }
        if (read != null) {
            read.passed(routed);
        }
    }

    Set<Cursor> detached() {
        return detached;
    }

    void attachmentChanged(Cursor cursor) {
        if (cursor.isAttached() || cursor.isBarred()) {
            detached.remove(cursor);
        } else {
            detached.add(cursor);
            scheduler.catchUp().watch(this);
        }
    }

    void changed() {
        changed = true;
    }

    /** Each cursor's checkpoint, or null if none can have moved since the last call. */
    @Nullable
    List<Position> changedCheckpoints() {
        boolean moved = changed && !closed;
        changed = false;
        return moved ? checkpoints() : null;
    }

    boolean isReading() {
        return reading;
    }

    boolean isClosed() {
        return closed;
    }

    /** Takes no more events, and keeps only those that lie before one already sent. */
    void stopReading() {
        reading = false;
        cursors.forEach(cursor -> cursor.shed(() -> true));
    }

    boolean isBusy() {
        return cursors.stream().anyMatch(Cursor::isBusy);
    }

    /** Ends every timer, and returns the last checkpoints. */
    List<Position> close() {
        List<Position> last = checkpoints();
        reading = false;
        closed = true;
        cursors.forEach(Cursor::close);
        return last;
    }

    private List<Position> checkpoints() {
        return cursors.stream().map(Cursor::checkpoint).toList();
    }

    private static void offer(Routed routed, Cursor cursor) {
        if (cursor.isAttached() && cursor.wants(routed)) {
            if (cursor.lanes.window.isFull(routed)) {
                cursor.detachAt(routed.position);
            } else {
                cursor.add(routed);
            }
        }
    }
}
