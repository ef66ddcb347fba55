package dev.serai.resource;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A service whose health a resource's status shows.
 *
 * @param interval where Cloud Streams's own sample has it; it belongs under {@code healthChecks}
 */
public record ServiceSpec(
        String uri,
        @Nullable HealthChecks healthChecks,
        @Nullable Duration interval) {
    /** What to ask, and how often. */
    public record HealthChecks(Request request, @Nullable Duration interval) {}

    /** Any 2xx answer is healthy. */
    public record Request(
            String method,
            String path,
            @Default("{}") Map<String, String> headers,
            @Nullable JsonNode body) {}
}
