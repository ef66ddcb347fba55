package dev.serai.resource;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The contract of one type of event.
 *
 * @param emitters the Clients and Feeds that may publish it; any, if null
 */
public record EventTypeSpec(
        String type,
        @Nullable String description,
        @Nullable List<String> emitters,
        @Nullable JsonNode payloadSchema) {}
