package dev.serai;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.Map;

/**
 * An event as the native format has it.
 *
 * @param payload a missing node if it has no data
 * @param metadata with every attribute but {@code time} as {@code ce_NAME}
 * @param createdAt its time, or else when it was stored
 */
public record NativeView(String topic, JsonNode payload, Map<String, String> metadata, Instant createdAt) {}
