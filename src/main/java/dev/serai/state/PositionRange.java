package dev.serai.state;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.engine.Position;
import java.util.List;
import java.util.stream.Stream;

/** The positions of one partition from {@code from} up to, and not including, {@code until}. */
public record PositionRange(Position from, Position until) {
    static final Position BEGINNING = Position.of(0);
    static final PositionRange ALL = new PositionRange(BEGINNING, Position.SEALED);

    /** Returns the range of all events in the record that contains the position. */
    public static PositionRange ofRecord(Position position) {
        return new PositionRange(position.at(0), position.afterRecord());
    }

    static PositionRange parse(String text) {
        int dash = text.indexOf('-');
        return new PositionRange(Position.parse(text.substring(0, dash)), Position.parse(text.substring(dash + 1)));
    }

    static List<PositionRange> parseAll(JsonNode array) {
        return array.valueStream().map(range -> parse(range.asText())).toList();
    }

    public boolean contains(Position position) {
        return !position.isBefore(from) && position.isBefore(until);
    }

    boolean isEmpty() {
        return !from.isBefore(until);
    }

    boolean isOpen() {
        return until.equals(Position.SEALED);
    }

    /** Returns the smallest range that contains both. */
    PositionRange span(PositionRange other) {
        return new PositionRange(from.min(other.from), until.max(other.until));
    }

    PositionRange withFrom(Position position) {
        return new PositionRange(position, until);
    }

    PositionRange withUntil(Position position) {
        return new PositionRange(from, position);
    }

    /** Returns this range for a log that has other records from {@code end} on. An open range stays open. */
    PositionRange truncatedAt(Position end) {
        return new PositionRange(from.min(end), isOpen() ? until : until.min(end));
    }

    /** Returns the parts of this range that lie outside the other. */
    Stream<PositionRange> without(PositionRange other) {
        return other.isEmpty()
                ? Stream.of(this)
                : Stream.of(withUntil(until.min(other.from)), withFrom(from.max(other.until)))
                        .filter(part -> !part.isEmpty());
    }

    @Override
    public String toString() {
        return from + "-" + until;
    }
}
