package dev.serai.resource;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * A resource whose fields all have the right types. The catalog checks what they mean.
 *
 * @param written its spec with the placeholders still in it
 * @param cloudStreams whether it was written for Cloud Streams, and so keeps that system's defaults
 */
public record Resource<S>(Metadata metadata, S spec, JsonNode written, Source source, boolean cloudStreams) {
    /** Such as {@code Subscription}. */
    public String kind() {
        return ResourceFiles.kindName(spec.getClass());
    }

    /** Unique within its kind. */
    public String key() {
        return metadata.namespace() + "/" + metadata.name();
    }
}
