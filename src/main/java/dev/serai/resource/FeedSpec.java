package dev.serai.resource;

import org.jspecify.annotations.Nullable;

/**
 * A source whose events are copied into the bus.
 *
 * @param stream on NATS and Redis, the stream to read in place of pub/sub
 */
public record FeedSpec(
        EndpointUri uri,
        @Nullable String stream,
        @Default("{}") Defaults defaults) {}
