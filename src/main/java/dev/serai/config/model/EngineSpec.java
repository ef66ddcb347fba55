package dev.serai.config.model;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An Engine resource: a log that events are published to and read from. */
public record EngineSpec(
        @Doc("`local`, or a `kafka:`, `aws2-kinesis:`, `nats:` or `spring-redis:` address")
        EndpointUri uri,

        @Doc(
                "The event types that are published to this engine. An event goes to the first engine that matches, or else to the first engine without `types`")
        @Nullable
        List<String> types,

        @Doc("The format in which events are written. Serai reads every format") @Default("structured")
        Format format,

        @Doc("Whether Serai only reads the engine, and never publishes to it or trims it") @Default("false")
        boolean readOnly,

        @Doc("On NATS and Redis, the name of the stream") @Nullable
        String stream,

        @Doc(
                "On NATS and Redis, the number of streams over which keys are spread. It is fixed when the log is first used. The default is the number that the log has, and 1 for a new log")
        @Nullable
        @Range(min = 1, max = MAX_PARTITIONS)
        Integer partitions,

        @Doc("On `local` and Redis, how long settled events are kept. The default is 7 days") @Nullable
        Duration retention,

        @Doc("On `local` and Redis, the size of the log at which publishing is refused")
        @Nullable
        @Range(min = 1_000_000, max = Long.MAX_VALUE)
        Long maxBytes,

        @Doc(
                "On Redis, how many replicas must confirm a write. The default is all of the server's replicas, and at least one if it has ever had one")
        @Nullable
        @Range(min = 0, max = 100)
        Integer minReplicas,

        @Doc("The attribute values for records that lack them") @Default("{}")
        Defaults defaults) {
    /** Each partition of a NATS or Redis engine takes two threads, and a batch of prefetched records. */
    public static final int MAX_PARTITIONS = 32;

    /** The format in which published events are written. Serai reads every format. */
    public enum Format {
        STRUCTURED,
        BINARY,
        NATIVE
    }

    /** Returns a spec in which every other field has its default. */
    public static EngineSpec of(EndpointUri uri, @Nullable String stream, boolean readOnly) {
        return new EngineSpec(uri, null, Format.STRUCTURED, readOnly, stream, null, null, null, null, Defaults.NONE);
    }

    public EngineSpec withPartitions(int count) {
        return new EngineSpec(uri, types, format, readOnly, stream, count, retention, maxBytes, minReplicas, defaults);
    }

    /** Returns the spec of a feed's source. A feed waits for no replica, because a position that is lost only repeats events. */
    public static EngineSpec ofFeed(EndpointUri uri, @Nullable String stream) {
        return new EngineSpec(uri, null, Format.STRUCTURED, true, stream, null, null, null, 0, Defaults.NONE);
    }
}
