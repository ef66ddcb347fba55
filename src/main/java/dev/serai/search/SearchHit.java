package dev.serai.search;

import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One record that a search has read from a log. Each element of a batch record is a hit of its own.
 *
 * @param origin the engine, partition and position as one text, which dead letters and run records also use
 * @param event null if the record cannot be decoded as an event
 */
public record SearchHit(
        String engine,
        String partition,
        Position position,
        String origin,
        Instant storedAt,
        RawRecord raw,
        @Nullable Event event)
        implements RecordContent {
    /** Returns a text that identifies a partition among those of all engines. */
    static String partitionKey(String engine, String partition) {
        return engine + ":" + partition;
    }
}
