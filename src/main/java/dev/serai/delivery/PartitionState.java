package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.state.SettlementNote;
import java.util.LinkedHashSet;
import java.util.Set;

/** What the cursors of one owned partition share. */
final class PartitionState {
    final String name;

    /** The engine's name and the partition's. */
    final String qualifiedName;

    final PartitionSource source;

    /** The cursors that are detached or have deferred keys, and that catch-up must feed. Blocked cursors are not among them. */
    final Set<Cursor> lagging = new LinkedHashSet<>();

    private final Runnable onLagging;
    private Position livePosition;
    private boolean changed = true;

    PartitionState(String name, PartitionSource source, Position livePosition, Runnable onLagging) {
        this.name = name;
        this.qualifiedName = source.engine() + ":" + name;
        this.source = source;
        this.livePosition = livePosition;
        this.onLagging = onLagging;
    }

    /** Returns the first position that the live reader has not yet offered to the attached cursors. */
    Position livePosition() {
        return livePosition;
    }

    void advanceLivePosition(Position position) {
        livePosition = livePosition.max(position);
        changed = true;
    }

    void setLagging(Cursor cursor, boolean isLagging) {
        if (!isLagging) {
            lagging.remove(cursor);
        } else {
            lagging.add(cursor);
            onLagging.run();
        }
    }

    /** Notes that a checkpoint may have moved. */
    void markChanged() {
        changed = true;
    }

    /** Returns whether a checkpoint may have moved since the last call. */
    boolean takeChanged() {
        boolean before = changed;
        changed = false;
        return before;
    }

    void note(SettlementNote note) {
        source.note(name, note);
    }

    String origin(Position position) {
        return source.origin(name, position);
    }
}
