package dev.serai.engine.nats;

import dev.serai.engine.UnusableEngineException;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.api.DiscardPolicy;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds, creates and validates an engine's stream. */
final class NatsStreams {
    /**
     * The settings for a stream that is missing.
     *
     * @param partitions the number of streams that share the engine's size limit, in an account that requires one
     */
    record Defaults(Duration maxAge, int partitions) {}

    private static final long PREFERRED_MAX_BYTES = 10L << 30;
    private static final int STREAM_NOT_FOUND_CODE = 10059;

    private NatsStreams() {}

    static Optional<StreamConfiguration> find(Connection connection, String name)
            throws IOException, JetStreamApiException {
        try {
            return Optional.of(
                    NatsConnection.management(connection).getStreamInfo(name).getConfiguration());
        } catch (JetStreamApiException e) {
            if (e.getApiErrorCode() == STREAM_NOT_FOUND_CODE) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /**
     * Returns the engine's stream, and creates it if it is missing. Without a configured name, that is the stream which has
     * the subjects, or else a new stream named after the engine. Missing subjects are added only to a stream that Serai
     * created.
     */
    static StreamConfiguration ensure(
            Connection connection, @Nullable String configuredName, String engine, Subjects subjects, Defaults defaults)
            throws IOException, JetStreamApiException {
        if (!connection.getServerInfo().isJetStreamAvailable()
                && connection.getServerInfo().getCluster() == null) {
            throw new UnusableEngineException(
                    "the server has no JetStream; start it with -js, or read core NATS with a Feed");
        }
        JetStreamManagement streams = NatsConnection.management(connection);
        String name = configuredName != null
                ? configuredName
                : findBySubjects(streams, subjects).orElse(engine.replace('.', '-'));
        StreamConfiguration stream = find(connection, name).orElse(null);
        if (stream == null) {
            return create(connection, name, subjects, defaults);
        }
        if (stream.getRetentionPolicy() != RetentionPolicy.Limits) {
            throw new UnusableEngineException("the stream " + name + " has " + stream.getRetentionPolicy()
                    + " retention, which deletes what was consumed; use a stream with limits retention");
        }
        // A mirror, or a stream that is sourced from other streams, lists no subjects.
        List<String> streamSubjects = stream.getSubjects();
        List<String> missing = subjects.filters().stream()
                .filter(filter -> !streamSubjects.isEmpty()
                        && streamSubjects.stream().noneMatch(wide -> Subjects.covers(wide, filter)))
                .toList();
        if (missing.isEmpty()) {
            return stream;
        }
        if (StreamReplicas.wasCreatedBySerai(stream)) {
            List<String> kept = streamSubjects.stream()
                    .filter(old -> missing.stream().noneMatch(wide -> Subjects.covers(wide, old)))
                    .toList();
            return streams.updateStream(StreamConfiguration.builder(stream)
                            .subjects(kept)
                            .addSubjects(missing)
                            .build())
                    .getConfiguration();
        }
        if (missing.stream()
                .allMatch(wide -> streamSubjects.stream().anyMatch(narrow -> Subjects.covers(wide, narrow)))) {
            return stream;
        }
        throw new UnusableEngineException(
                "the stream " + name + " has the subjects " + streamSubjects + ", which do not take in " + missing);
    }

    /** Returns the name of the stream that has the subjects. Throws if the subjects are spread over several streams. */
    static Optional<String> findBySubjects(JetStreamManagement streams, Subjects subjects)
            throws IOException, JetStreamApiException {
        Set<String> names = new TreeSet<>();
        for (String filter : subjects.filters()) {
            names.addAll(streams.getStreamNames(filter));
        }
        if (names.size() > 1) {
            throw new UnusableEngineException("the subjects of this address are in the streams " + names
                    + "; declare one for each, with spec.stream");
        }
        return names.stream().findFirst();
    }

    private static StreamConfiguration create(Connection connection, String name, Subjects subjects, Defaults defaults)
            throws IOException, JetStreamApiException {
        if (subjects.filters().contains(">")) {
            throw new UnusableEngineException(
                    "there is no stream " + name + ", and a new one cannot take every subject");
        }
        var stream = StreamConfiguration.builder()
                .name(name)
                .subjects(subjects.filters())
                .storageType(StorageType.File)
                .maxAge(defaults.maxAge());
        return StreamReplicas.createWithUpTo(
                StreamReplicas.PREFERRED,
                (replicas, description) ->
                        add(connection, stream.replicas(replicas).description(description), defaults.partitions()));
    }

    /** A stream that needs a size limit refuses new messages at that limit, because its oldest ones may be undelivered. */
    private static StreamConfiguration add(Connection connection, StreamConfiguration.Builder stream, int partitions)
            throws IOException, JetStreamApiException {
        return AccountLimits.createWithin(
                connection,
                PREFERRED_MAX_BYTES,
                partitions,
                maxBytes -> NatsConnection.management(connection)
                        .addStream(stream.maxBytes(maxBytes)
                                .discardPolicy(maxBytes < 0 ? DiscardPolicy.Old : DiscardPolicy.New)
                                .build())
                        .getConfiguration());
    }
}
