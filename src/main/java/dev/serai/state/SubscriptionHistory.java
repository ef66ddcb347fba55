package dev.serai.state;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The filters and serials that a subscription has had, which the checkpoints' {@link SettlementLog}s refer to.
 *
 * @param filters the latest filters, starting with the oldest
 * @param formerSerials the serials from before the latest rewinds and skips, starting with the oldest
 * @param firstPositions where the subscription first began, or null until it is moved
 * @param forgottenUntil how far the serials before {@code formerSerials} may have read, or null if there were none
 */
public record SubscriptionHistory(
        List<FilterVersion> filters,
        List<Long> formerSerials,
        @Nullable Map<String, Position> firstPositions,
        @Nullable Map<String, Position> forgottenUntil) {
    /** A filter with its number, which counts up from 0. A filter that returns after an edit has its earlier number */
    public record FilterVersion(int number, String definition) {}

    static final SubscriptionHistory NONE = new SubscriptionHistory(List.of(), List.of(), null, null);

    /** The number of a filter that is no longer kept. */
    static final int UNKNOWN_FILTER = -1;

    private static final int MAX_FILTERS = 32, MAX_FILTER_CHARS = 64_000, MAX_FORMER_SERIALS = 16;

    /** {@code rewoundUntil} is where the log ended at the last rewind, if any. An earlier version may have made that rewind without keeping a history. */
    static SubscriptionHistory parse(JsonNode json, @Nullable Map<String, Position> rewoundUntil) {
        List<Long> formerSerials =
                json.path("formerSerials").valueStream().map(JsonNode::asLong).toList();
        return new SubscriptionHistory(
                json.path("filters")
                        .propertyStream()
                        .map(filter -> new FilterVersion(
                                Integer.parseInt(filter.getKey()),
                                filter.getValue().asText()))
                        .toList(),
                formerSerials,
                json.has("firstPositions") ? PositionMaps.parse(json.path("firstPositions")) : null,
                json.has("forgottenUntil")
                        ? PositionMaps.parse(json.path("forgottenUntil"))
                        : formerSerials.isEmpty() ? rewoundUntil : null);
    }

    int numberOf(@Nullable String definition) {
        return definition == null
                ? 0
                : filters.stream()
                        .filter(filter -> filter.definition().equals(definition))
                        .mapToInt(FilterVersion::number)
                        .findAny()
                        .orElse(UNKNOWN_FILTER);
    }

    Optional<String> definitionOf(int number) {
        return filters.stream()
                .filter(filter -> filter.number() == number)
                .map(FilterVersion::definition)
                .findAny();
    }

    SubscriptionHistory withFilter(@Nullable String definition) {
        if (definition == null || numberOf(definition) != UNKNOWN_FILTER) {
            return this;
        }
        List<FilterVersion> next = new ArrayList<>(filters);
        next.add(new FilterVersion(
                next.isEmpty() ? 0 : next.get(next.size() - 1).number() + 1, definition));
        while (next.size() > MAX_FILTERS
                || next.stream()
                                .mapToInt(filter -> filter.definition().length())
                                .sum()
                        > MAX_FILTER_CHARS) {
            next.remove(0);
        }
        return new SubscriptionHistory(List.copyOf(next), formerSerials, firstPositions, forgottenUntil);
    }

    /** Returns the history after a move of the serial that began at {@code positions}. The log ended at {@code rewoundUntil} at the rewind before. */
    SubscriptionHistory afterMoveOf(long serial, Map<String, Position> positions, Map<String, Position> rewoundUntil) {
        boolean full = formerSerials.size() == MAX_FORMER_SERIALS;
        Map<String, Position> reached = new HashMap<>(positions);
        rewoundUntil.forEach((partition, end) -> reached.merge(partition, end, Position::max));
        return new SubscriptionHistory(
                filters,
                Stream.concat(formerSerials.stream().skip(full ? 1 : 0), Stream.of(serial))
                        .toList(),
                requireNonNullElse(firstPositions, positions),
                full ? reached : forgottenUntil);
    }

    /** Returns whether every serial that may have read the position is still listed. */
    boolean isCompleteAt(String partition, Position position) {
        return forgottenUntil == null || !position.isBefore(forgottenUntil.getOrDefault(partition, position));
    }

    void write(ObjectNode json) {
        filters.forEach(
                filter -> json.withObjectProperty("filters").put(String.valueOf(filter.number()), filter.definition()));
        formerSerials.forEach(serial -> json.withArrayProperty("formerSerials").add(serial));
        if (firstPositions != null) {
            PositionMaps.write(firstPositions, json.putObject("firstPositions"));
        }
        if (forgottenUntil != null) {
            PositionMaps.write(forgottenUntil, json.putObject("forgottenUntil"));
        }
    }
}
