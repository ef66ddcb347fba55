package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.state.CursorCheckpoint;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers questions about how far a cursor has come. It changes nothing. */
record CursorProgress(Cursor cursor) {
    /** Returns the position before which every record is settled. */
    Position oldestUnsettled() {
        return Stream.concat(
                        cursor.deliveries().map(delivery -> delivery.record.position),
                        cursor.deferredKeys().map(DeferredKey::oldestUnsettled))
                .reduce(cursor.fedUpTo(), Position::min);
    }

    /** Returns when the oldest unsettled event was stored, in milliseconds since 1970. It is empty if there is none, or if that is not known yet. */
    OptionalLong oldestStoredAt() {
        return Stream.of(
                        cursor.deliveries().mapToLong(delivery -> delivery.record.storedAt),
                        cursor.deferredKeys().mapToLong(key -> key.storedAt),
                        LongStream.of(cursor.nextStoredAt()))
                .flatMapToLong(times -> times)
                .filter(time -> time != 0)
                .min();
    }

    /** {@code key} is the ordering key of the stored record. */
    DeliveryLocation locate(Position position, @Nullable String key) {
        DeferredKeys deferred = cursor.deferred();
        boolean settled =
                position.isBefore(cursor.fedUpTo()) && (deferred == null || !deferred.mayContain(position, key));
        return cursor.deliveries()
                .filter(delivery -> delivery.record.position.equals(position))
                .findFirst()
                .map(delivery -> new DeliveryLocation(
                        delivery.state == Delivery.State.RUNNING
                                ? DeliveryLocation.Kind.RUNNING
                                : DeliveryLocation.Kind.WAITING,
                        delivery.ahead == null ? null : delivery.ahead.origin()))
                .orElseGet(() -> settled
                        ? new DeliveryLocation(DeliveryLocation.Kind.SETTLED, null)
                        : new DeliveryLocation(DeliveryLocation.Kind.WAITING, behind(position, key)));
    }

    /** Returns the origin of the oldest deferred event of a key, if that lies before the position. */
    private @Nullable String behind(Position position, @Nullable String key) {
        long hash = CursorCheckpoint.hash(key);
        return cursor.deferredKeys()
                .filter(each -> !each.isSingleEvent() && each.keyHash == hash)
                .map(each -> cursor.deliveries()
                        .filter(delivery -> each.equals(delivery.deferredKey))
                        .map(delivery -> delivery.record.position)
                        .findFirst()
                        .orElse(each.from))
                .filter(first -> first.isBefore(position))
                .findAny()
                .map(cursor::origin)
                .orElse(null);
    }
}
