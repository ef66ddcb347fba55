package dev.serai.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import dev.serai.engine.StateFormat;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's record in an engine's state. Checkpoints name it by its serial number, and a rewind gives it a new
 * one, so no checkpoint from before the rewind applies to it.
 *
 * @param start the {@link Start#key} that its resource last had
 * @param former the one that it had before that, or null
 * @param positions where it began in the partitions of that time; a later partition is read from its beginning
 * @param replay null unless it was rewound
 */
record Enrolment(
        long serial,
        String start,
        @Nullable String former,
        Map<String, Position> positions,
        @Nullable Replay replay,
        Orders orders) {
    /** When it was rewound, in milliseconds since 1970, and where the log then ended. */
    record Replay(long at, Map<String, Position> until) {}

    /** One that has yet to get its serial. */
    static Enrolment fresh(String start, Map<String, Position> positions, boolean paused) {
        return new Enrolment(0, start, null, positions, null, Orders.NONE.declared(paused));
    }

    static Enrolment parse(String key, State.Entry entry) {
        JsonNode json = StateFormat.parse(key, entry);
        Replay replay = json.has("rewoundAt")
                ? new Replay(json.path("rewoundAt").asLong(), positions(json.path("replayUntil")))
                : null;
        return new Enrolment(
                json.path("serial").asLong(),
                json.path("start").asText(),
                json.path("former").textValue(),
                positions(json.path("positions")),
                replay,
                Orders.parse(json));
    }

    Enrolment numbered(long number) {
        return new Enrolment(number, start, former, positions, replay, orders);
    }

    Enrolment with(Orders next) {
        return new Enrolment(serial, start, former, positions, replay, next);
    }

    String format() {
        ObjectNode json = StateFormat.create().put("serial", serial).put("start", start);
        Optional.ofNullable(former).ifPresent(key -> json.put("former", key));
        write(positions, json.putObject("positions"));
        if (replay != null) {
            write(replay.until(), json.put("rewoundAt", replay.at()).putObject("replayUntil"));
        }
        orders.write(json);
        return json.toString();
    }

    private static Map<String, Position> positions(JsonNode json) {
        return json.propertyStream()
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, at -> Position.parse(at.getValue().asText())));
    }

    private static void write(Map<String, Position> positions, ObjectNode json) {
        new TreeMap<>(positions).forEach((partition, position) -> json.put(partition, position.toString()));
    }
}
