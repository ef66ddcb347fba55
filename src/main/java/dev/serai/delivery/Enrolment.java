package dev.serai.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import dev.serai.engine.StateFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * A subscription's record in an engine's state. Checkpoints name it by its serial number, and a rewind gives it a new
 * one, so no checkpoint from before the rewind applies to it.
 *
 * @param start the {@link Start#key} that it was resolved from
 * @param positions where it began in the partitions of that time; a later partition is read from its beginning
 */
record Enrolment(long serial, String start, Map<String, Position> positions) {

    static Enrolment parse(String key, State.Entry entry) {
        JsonNode json = StateFormat.parse(key, entry);
        Map<String, Position> positions = new HashMap<>();
        json.path("positions")
                .properties()
                .forEach(at ->
                        positions.put(at.getKey(), Position.parse(at.getValue().asText())));
        return new Enrolment(json.path("serial").asLong(), json.path("start").asText(), positions);
    }

    String format() {
        ObjectNode json = StateFormat.create().put("serial", serial).put("start", start);
        ObjectNode at = json.putObject("positions");
        new TreeMap<>(positions).forEach((partition, position) -> at.put(partition, position.toString()));
        return json.toString();
    }
}
