package dev.serai.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How one serial of a subscription has read one partition. A rewind or a skip ends a pass and begins the next.
 *
 * @param filters for each filter in turn, the records that it may have decided. Neighbours overlap where the events in flight may have
 *     met either filter. The last range is open until the pass has ended
 * @param leftOut the ranges that the pass does not read
 * @param settledUntil every record before this position was settled when the pass ended. It is null while the pass continues
 */
record ReadPass(
        List<FilterRange> filters,
        List<PositionRange> leftOut,
        @Nullable Position settledUntil) {
    /** {@code filter} is a number in the {@link SubscriptionHistory}. */
    record FilterRange(int filter, PositionRange range) {}

    /** The pass of a subscription that was never edited or moved. It begins at the subscription's first position, and is not stored. */
    static final ReadPass FIRST = new ReadPass(List.of(new FilterRange(0, PositionRange.ALL)), List.of(), null);

    private static final int MAX_FILTERS = 32;

    static ReadPass beginning(int filter, Position from, List<PositionRange> leftOut) {
        return new ReadPass(List.of(new FilterRange(filter, PositionRange.ALL.withFrom(from))), leftOut, null);
    }

    static ReadPass parse(JsonNode json) {
        return new ReadPass(
                json.path("filters")
                        .valueStream()
                        .map(entry -> entry.asText().split(":", -1))
                        .map(parts -> new FilterRange(Integer.parseInt(parts[0]), PositionRange.parse(parts[1])))
                        .toList(),
                PositionRange.parseAll(json.path("leftOut")),
                json.has("settledUntil")
                        ? Position.parse(json.path("settledUntil").asText())
                        : null);
    }

    int currentFilter() {
        return last().filter();
    }

    /** Returns the numbers of the filters that may have decided the record. */
    List<Integer> filtersAt(Position position) {
        return leftOut.stream().anyMatch(range -> range.contains(position))
                ? List.of()
                : filters.stream()
                        .filter(each -> each.range().contains(position))
                        .map(FilterRange::filter)
                        .distinct()
                        .toList();
    }

    /** Adds a filter. The earlier filter's range stays open. */
    ReadPass withFilter(int filter, Position from) {
        List<FilterRange> next = new ArrayList<>(filters);
        next.add(new FilterRange(filter, PositionRange.ALL.withFrom(from)));
        if (next.size() > MAX_FILTERS) {
            PositionRange oldest = next.remove(0).range();
            next.set(
                    0,
                    new FilterRange(
                            SubscriptionHistory.UNKNOWN_FILTER,
                            oldest.span(next.get(0).range())));
        }
        return new ReadPass(List.copyOf(next), leftOut, settledUntil);
    }

    /** Moves the start of the current filter's range. */
    ReadPass withCurrentFilterFrom(UnaryOperator<Position> move) {
        List<FilterRange> next = new ArrayList<>(filters);
        next.set(
                next.size() - 1,
                new FilterRange(
                        currentFilter(),
                        last().range().withFrom(move.apply(last().range().from()))));
        return new ReadPass(List.copyOf(next), leftOut, settledUntil);
    }

    /** Closes the open ranges of the filters that are no longer applied. The latest of those filters reaches at least to {@code until}. */
    ReadPass withFormerFiltersUntil(Position until, boolean onlyOpen) {
        List<FilterRange> next = new ArrayList<>(filters);
        int former = settledUntil == null ? next.size() - 1 : next.size();
        for (int i = 0; i < former; i++) {
            PositionRange range = next.get(i).range();
            if (range.isOpen() || (!onlyOpen && i == former - 1 && range.until().isBefore(until))) {
                next.set(i, new FilterRange(next.get(i).filter(), range.withUntil(until)));
            }
        }
        return new ReadPass(List.copyOf(next), leftOut, settledUntil);
    }

    boolean hasOpenFormerFilter() {
        return !equals(withFormerFiltersUntil(PositionRange.BEGINNING, true));
    }

    /** Returns the highest end of a closed range. */
    Position closedUntil() {
        return filters.stream()
                .map(FilterRange::range)
                .filter(range -> !range.isOpen())
                .map(PositionRange::until)
                .reduce(PositionRange.BEGINNING, Position::max);
    }

    /** Returns a pass that many subscriptions can have in common. It is right only for the records that no cursor has reached yet. */
    ReadPass withoutPast() {
        return settledUntil == null
                ? beginning(currentFilter(), PositionRange.BEGINNING, leftOut)
                : new ReadPass(List.of(), List.of(), PositionRange.BEGINNING);
    }

    ReadPass endedAt(Position position) {
        return new ReadPass(filters, leftOut, settledUntil == null ? position : settledUntil.max(position));
    }

    ReadPass withRanges(UnaryOperator<PositionRange> change) {
        return new ReadPass(
                filters.stream()
                        .map(each -> new FilterRange(each.filter(), change.apply(each.range())))
                        .toList(),
                leftOut,
                settledUntil);
    }

    ReadPass truncatedAt(Position end) {
        return new ReadPass(
                withRanges(range -> range.truncatedAt(end)).filters,
                leftOut.stream()
                        .map(range -> range.withUntil(range.until().min(end)))
                        .filter(range -> !range.isEmpty())
                        .toList(),
                settledUntil == null ? null : settledUntil.min(end));
    }

    void write(ObjectNode json) {
        filters.forEach(each -> json.withArrayProperty("filters").add(each.filter() + ":" + each.range()));
        leftOut.forEach(range -> json.withArrayProperty("leftOut").add(range.toString()));
        if (settledUntil != null) {
            json.put("settledUntil", settledUntil.toString());
        }
    }

    private FilterRange last() {
        return filters.get(filters.size() - 1);
    }
}
