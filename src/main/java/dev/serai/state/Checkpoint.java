package dev.serai.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import dev.serai.engine.StateFormat;
import dev.serai.engine.StateStore;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * How far each subscription has settled one partition. Most subscriptions are at the same position, so the stored form lists
 * each oldest unsettled position with ranges of serials: {@code "positions": {"8812": "1-40,42", "77": "41"}}.
 *
 * <p>Version 2 adds the member {@code unsettled}, for subscriptions that have settled events after that position. An entry such as
 * {@code {"serials": "41", "next": "8812", "events": "77:1x3k,5"}} says that everything before 8812 is settled, except the events of one
 * key from 77 on, and the event at 82. Each record number is relative to the one before it. The {@code format} stays 1, because an older
 * instance that ignores the member only repeats events.
 *
 * @param epoch identifies the claim of the instance that owns the partition
 * @param positions the oldest unsettled positions, by the serial of a {@link SubscriptionState}
 * @param withGaps the full checkpoints of the serials that have settled events after that position
 * @param history the {@linkplain dev.serai.engine.Log#checkHistories history} that the positions belong to, or null if none is known. Version 2 adds it
 */
record Checkpoint(
        long epoch,
        Map<Long, Position> positions,
        Map<Long, CursorCheckpoint> withGaps,
        @Nullable String history,
        SettlementLog settlements) {

    private static final int VERSION = 2;

    /** DynamoDB takes the smallest values of all state stores, at 400 KB. */
    private static final int MAX_UNSETTLED_CHARS = 300_000;

    private static final int ENTRY_OVERHEAD_CHARS = 40;

    static final String PREFIX = "checkpoint/";

    /** Reads the checkpoint of every partition, by the partition's name. */
    static Map<String, Checkpoint> readAll(StateStore state) {
        Map<String, Checkpoint> checkpoints = new HashMap<>();
        state.read(PREFIX).forEach((key, entry) -> checkpoints.put(key.substring(PREFIX.length()), parse(key, entry)));
        return checkpoints;
    }

    /** Returns one partition's checkpoint from entries of the state store. The caller may change its maps. */
    static Checkpoint of(String partition, Map<String, StateStore.Entry> entries) {
        StateStore.Entry entry = entries.get(PREFIX + partition);
        return entry == null
                ? new Checkpoint(0, new HashMap<>(), new HashMap<>(), null, new SettlementLog())
                : parse(PREFIX + partition, entry);
    }

    static Checkpoint parse(String key, StateStore.Entry entry) {
        JsonNode json = StateFormat.parse(key, entry);
        Map<Long, Position> positions = new HashMap<>();
        for (Map.Entry<String, JsonNode> group : json.path("positions").properties()) {
            Position position = Position.parse(group.getKey());
            SerialRanges.parse(group.getValue().asText()).forEach(serial -> positions.put(serial, position));
        }
        Map<Long, CursorCheckpoint> withGaps = new HashMap<>();
        for (JsonNode group : json.path("unsettled")) {
            CursorCheckpoint cursor = new CursorCheckpoint(
                    Position.parse(group.path("next").asText()),
                    parseUnsettled(group.path("events").asText()));
            SerialRanges.parse(group.path("serials").asText()).forEach(serial -> withGaps.put(serial, cursor));
        }
        return new Checkpoint(
                json.path("epoch").asLong(),
                positions,
                withGaps,
                json.path("history").textValue(),
                SettlementLog.parse(json.path("settlements")));
    }

    /** Returns null if the serial has no position. */
    @Nullable
    CursorCheckpoint get(long serial) {
        Position position = positions.get(serial);
        return position == null ? null : withGaps.getOrDefault(serial, CursorCheckpoint.at(position));
    }

    /** Sets a serial's checkpoint, and returns whether that changed it. */
    boolean put(long serial, CursorCheckpoint cursor) {
        boolean changed = !cursor.equals(get(serial));
        positions.put(serial, cursor.oldest());
        withGaps.compute(serial, (unused, old) -> cursor.unsettled().isEmpty() ? null : cursor);
        return changed;
    }

    /** Returns a checkpoint that shares this one's maps. */
    Checkpoint with(long newEpoch, @Nullable String newHistory) {
        return new Checkpoint(newEpoch, positions, withGaps, newHistory, settlements);
    }

    /** Moves every serial that has passed the position back to it, including the serials that this instance does not know. */
    void truncate(Position end) {
        settlements.truncate(end);
        List.copyOf(positions.keySet())
                .forEach(serial -> put(serial, requireNonNull(get(serial)).notAfter(end)));
    }

    /** Removes all other serials, and returns whether there were any. */
    boolean retain(Set<Long> serials) {
        withGaps.keySet().retainAll(serials);
        return positions.keySet().retainAll(serials);
    }

    /** Returns the position of the cursor that is furthest ahead. */
    Position furthest() {
        return positions.keySet().stream()
                .map(serial -> requireNonNull(get(serial)).next())
                .reduce(PositionRange.BEGINNING, Position::max);
    }

    String format() {
        Map<Position, SortedSet<Long>> serials = new TreeMap<>();
        positions.forEach((serial, position) ->
                serials.computeIfAbsent(position, unused -> new TreeSet<>()).add(serial));
        ObjectNode json = StateFormat.create().put("version", VERSION).put("epoch", epoch);
        if (history != null) {
            json.put("history", history);
        }
        ObjectNode groups = json.putObject("positions");
        serials.forEach((position, atPosition) -> groups.put(position.toString(), SerialRanges.format(atPosition)));
        if (!settlements.isEmpty()) {
            json.set("settlements", settlements.toJson(this::furthest));
        }
        if (!withGaps.isEmpty()) {
            writeUnsettled(json.putArray("unsettled"));
        }
        return json.toString();
    }

    /**
     * The lists share the space equally, and a short list leaves its rest to the longer ones. A list that does not fit ends early, with
     * {@code next} at its first omitted entry. A restart then repeats the settled events after that entry, and loses none.
     */
    private void writeUnsettled(ArrayNode json) {
        Map<CursorCheckpoint, SortedSet<Long>> serials = new HashMap<>();
        withGaps.forEach((serial, cursor) ->
                serials.computeIfAbsent(cursor, unused -> new TreeSet<>()).add(serial));
        int charsLeft = MAX_UNSETTLED_CHARS;
        int listsLeft = serials.size();
        for (var group : serials.entrySet().stream()
                .sorted(Comparator.comparingInt(
                        each -> each.getKey().unsettled().size()))
                .toList()) {
            String ranges = SerialRanges.format(group.getValue());
            Position next = group.getKey().next();
            int overhead =
                    ENTRY_OVERHEAD_CHARS + ranges.length() + next.toString().length();
            int maxChars = charsLeft / listsLeft-- - overhead;
            StringBuilder events = new StringBuilder();
            BigInteger previous = BigInteger.ZERO;
            for (CursorCheckpoint.Unsettled entry : group.getKey().unsettled()) {
                Position from = entry.from();
                String text = (events.isEmpty() ? "" : ",")
                        + new Position(from.record().subtract(previous), from.index())
                        + (entry.keyHash() == CursorCheckpoint.NO_KEY
                                ? ""
                                : ":" + Long.toUnsignedString(entry.keyHash(), Character.MAX_RADIX));
                if (events.length() + text.length() > maxChars) {
                    next = from;
                    break;
                }
                events.append(text);
                previous = from.record();
            }
            if (!events.isEmpty()) {
                json.addObject()
                        .put("serials", ranges)
                        .put("next", next.toString())
                        .put("events", events.toString());
                charsLeft -= overhead + events.length();
            }
        }
    }

    private static List<CursorCheckpoint.Unsettled> parseUnsettled(String events) {
        List<CursorCheckpoint.Unsettled> entries = new ArrayList<>();
        BigInteger record = BigInteger.ZERO;
        for (String text : events.split(",", -1)) {
            String[] parts = text.split(":", -1);
            Position relative = Position.parse(parts[0]);
            record = record.add(relative.record());
            entries.add(new CursorCheckpoint.Unsettled(
                    new Position(record, relative.index()),
                    parts.length == 1
                            ? CursorCheckpoint.NO_KEY
                            : Long.parseUnsignedLong(parts[1], Character.MAX_RADIX)));
        }
        return entries;
    }
}
