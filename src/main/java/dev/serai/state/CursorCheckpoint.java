package dev.serai.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.engine.Position;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one subscription has settled in one partition: every event before {@code next}, except those that {@code unsettled} lists.
 *
 * @param unsettled ordered by position, and all before {@code next}
 */
public record CursorCheckpoint(Position next, List<Unsettled> unsettled) {
    /** The events of one key from a position on. With {@link #NO_KEY} it is only the event at that position. */
    public record Unsettled(Position from, long keyHash) {}

    /** No key has this hash. */
    public static final long NO_KEY = 0;

    public static CursorCheckpoint at(Position next) {
        return new CursorCheckpoint(next, List.of());
    }

    /** Returns the hash that stands for an ordering key in a checkpoint. It is part of the stored format. */
    public static long hash(@Nullable String key) {
        // The variant bits of a UUID keep this half from being zero.
        return key == null
                ? NO_KEY
                : UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).getLeastSignificantBits();
    }

    /** Returns the position before which every event is settled. */
    public Position oldest() {
        return unsettled.isEmpty() ? next : unsettled.get(0).from();
    }

    /** Returns whether the event at the position, which has this ordering key, is settled. */
    boolean hasSettled(Position position, @Nullable String key) {
        long hash = hash(key);
        return position.isBefore(next)
                && unsettled.stream()
                        .noneMatch(entry -> entry.from().equals(position)
                                || (hash != NO_KEY
                                        && entry.keyHash() == hash
                                        && entry.from().isBefore(position)));
    }

    /** Returns this checkpoint for a log that has deleted the records before {@code start}. */
    CursorCheckpoint notBefore(Position start) {
        return !start.isBefore(next)
                ? at(start)
                : new CursorCheckpoint(
                        next,
                        unsettled.stream()
                                .filter(entry -> entry.keyHash() != NO_KEY
                                        || !entry.from().isBefore(start))
                                .map(entry -> new Unsettled(entry.from().max(start), entry.keyHash()))
                                .toList());
    }

    /** Returns this checkpoint for a log that has other records from {@code end} on. */
    CursorCheckpoint notAfter(Position end) {
        return new CursorCheckpoint(
                next.min(end),
                unsettled.stream().filter(entry -> entry.from().isBefore(end)).toList());
    }
}
