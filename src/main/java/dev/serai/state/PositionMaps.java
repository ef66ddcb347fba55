package dev.serai.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads and writes positions by partition as the members of a JSON object. */
final class PositionMaps {
    private PositionMaps() {}

    static Map<String, Position> parse(JsonNode json) {
        return json.propertyStream()
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, at -> Position.parse(at.getValue().asText())));
    }

    static void write(Map<String, Position> positions, ObjectNode json) {
        new TreeMap<>(positions).forEach((partition, position) -> json.put(partition, position.toString()));
    }
}
