package dev.serai.delivery;

import dev.serai.catalog.Subscription;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.subscriber.Parcel;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the dispatch route made of one position in a log. Its deliveries share it.
 *
 * <p>With a {@link #failure} it goes to the dead letters and not to subscribers. Without an {@link #parcel} it has a
 * failure, and keeps the record.
 */
final class Routed {
    final Position position;
    final @Nullable Parcel parcel;
    final @Nullable RawRecord unreadable;
    final List<Subscription> matches;
    final @Nullable Failure failure;
    final int weight;

    /** How many deliveries keep it in memory. */
    int holders;

    Routed(LogRecord record, @Nullable Event event, List<Subscription> matches, @Nullable Failure failure) {
        this.position = record.position();
        this.parcel =
                event == null ? null : new Parcel(event, event.key(record.raw().key()), record.storedAt());
        this.unreadable = event == null ? record.raw() : null;
        this.matches = matches;
        this.failure = failure;
        for (int i = 0; parcel != null && failure == null && i < matches.size(); i++) {
            parcel.prepareFor(matches.get(i).subscriber());
        }
        this.weight = parcel == null ? record.raw().size() + 200 : parcel.weight();
    }

    @Nullable
    Event event() {
        return parcel == null ? null : parcel.event();
    }

    @Nullable
    String key() {
        return parcel == null ? null : parcel.key();
    }

    /** Whether it is a record that is no event, which concerns no one subscription. */
    boolean isMalformed() {
        return parcel == null && matches.isEmpty();
    }
}
