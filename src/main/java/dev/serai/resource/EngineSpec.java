package dev.serai.resource;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A log that events are published to and read from. */
public record EngineSpec(
        EndpointUri uri,
        @Nullable List<String> types,
        @Default("structured") Format format,
        @Default("false") boolean readOnly) {

    /** How published events are written. Every format is read. */
    public enum Format {
        STRUCTURED,
        BINARY
    }
}
