package dev.serai.resource;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Names a resource. Labels and annotations are the user's own, and the last three fields are read and ignored. */
public record Metadata(
        String name,
        @Default("default") String namespace,
        @Default("{}") Map<String, String> labels,
        @Default("{}") Map<String, String> annotations,
        @Nullable String creationTimestamp,
        @Nullable String generation,
        @Nullable String resourceVersion) {}
