package dev.serai.resource;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A log that events are published to and read from.
 *
 * @param stream on NATS and Redis, the stream's name
 * @param retention on local and Redis, how long settled events are kept
 * @param maxBytes on local and Redis, the size at which publishing is refused
 */
public record EngineSpec(
        EndpointUri uri,
        @Nullable List<String> types,
        @Default("structured") Format format,
        @Default("false") boolean readOnly,
        @Nullable String stream,
        @Nullable Duration retention,

        @Nullable @Range(min = 1_000_000, max = Long.MAX_VALUE)
        Long maxBytes,

        @Default("{}") Defaults defaults) {
    /** How published events are written. Every format is read. */
    public enum Format {
        STRUCTURED,
        BINARY,
        NATIVE
    }

    /** An engine that says no more than this. */
    public static EngineSpec of(EndpointUri uri, @Nullable String stream, boolean readOnly) {
        return new EngineSpec(uri, null, Format.STRUCTURED, readOnly, stream, null, null, Defaults.NONE);
    }
}
