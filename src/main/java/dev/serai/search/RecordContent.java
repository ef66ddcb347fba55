package dev.serai.search;

import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import org.jspecify.annotations.Nullable;

/** What a {@link Condition} tests: a record in a log, or the body of a dead letter. */
public interface RecordContent {
    /** Returns the engine, partition and position as one text. */
    String origin();

    RawRecord raw();

    /** Returns null if the record cannot be decoded as an event. */
    @Nullable
    Event event();
}
