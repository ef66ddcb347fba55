package dev.serai.delivery;

import dev.serai.catalog.Subscription;
import dev.serai.deadletter.Failure;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the dispatch route made of one position in a log. Its deliveries share it.
 *
 * <p>With a {@link #failure} it goes to the dead letters and not to subscribers. Without an {@link #event} it has a
 * failure, and keeps the record.
 */
final class Routed {
    final Position position;
    final long storedAt;
    final @Nullable Event event;
    final @Nullable RawRecord unreadable;
    final @Nullable String key;
    final List<Subscription> matches;
    final @Nullable Failure failure;
    final int weight;

    /** How many deliveries keep it in memory. */
    int holders;

    Routed(LogRecord record, @Nullable Event event, List<Subscription> matches, @Nullable Failure failure) {
        this.position = record.position();
        this.storedAt = record.storedAt();
        this.event = event;
        this.unreadable = event == null ? record.raw() : null;
        this.key = event == null ? null : event.key(record.raw().key());
        this.matches = matches;
        this.failure = failure;
        this.weight = event == null ? record.raw().size() + 200 : event.weight();
    }

    /** Whether it is a record that is no event, which concerns no one subscription. */
    boolean isMalformed() {
        return event == null && matches.isEmpty();
    }
}
