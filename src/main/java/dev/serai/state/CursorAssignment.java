package dev.serai.state;

import dev.serai.engine.Position;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the cursor of one position owner starts in a claimed partition.
 *
 * @param blocked whether the position owner must first finish the partition's parent shards
 * @param loss the message for users if the log no longer has the saved position, or null
 * @param filterDefinition the filter that decides the records from now on, or null if the owner has none
 * @param leftOut the ranges that a rewind leaves out, in order
 */
public record CursorAssignment(
        String key,
        long serial,
        CursorCheckpoint checkpoint,
        boolean blocked,
        @Nullable String loss,
        @Nullable String filterDefinition,
        List<PositionRange> leftOut) {
    /** Returns the oldest unsettled position. */
    public Position position() {
        return checkpoint.oldest();
    }
}
