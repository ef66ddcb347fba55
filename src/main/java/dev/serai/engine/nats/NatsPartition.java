package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.StreamPartition;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.StreamState;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One stream of a NATS log, with the address's subjects as they are in that stream. */
final class NatsPartition implements StreamPartition {
    final int index;
    final Subjects subjects;

    private final NatsConnection nats;
    private final EngineSpec.Format format;
    private final @Nullable TopicTemplate target;
    private final NatsWriter writer;
    private volatile @Nullable ExpectedStream stream;

    NatsPartition(NatsConnection nats, EngineSpec spec, int index) {
        this.nats = nats;
        this.index = index;
        this.format = spec.format();
        // The partition's token comes first, because a stream's subjects may end in a wildcard and must not overlap
        // another's.
        String path = index == 0
                ? spec.uri().path()
                : Stream.of(spec.uri().path().split(",", -1))
                        .map(subject -> "partition-" + index + "." + subject.strip())
                        .collect(Collectors.joining(","));
        this.subjects = Subjects.of(path, spec.types());
        this.target = Subjects.target(path);
        this.writer = new NatsWriter(nats, this::stream);
    }

    static String streamName(String firstStream, int index) {
        return index == 0 ? firstStream : firstStream + "-partition-" + index;
    }

    /** Sets the stream that the server has for this partition. Call this before any method of {@link StreamPartition}. */
    void use(ExpectedStream found) {
        stream = found;
    }

    boolean isWritable() {
        return target != null;
    }

    @Override
    public String name() {
        return stream().name();
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        return writer.append(() -> OutgoingRecord.ofBatch(events, requireNonNull(target), format, Binding.NATS));
    }

    @Override
    public Position start() {
        return Position.of(Math.max(1, streamState().getFirstSequence()));
    }

    @Override
    public Position end() {
        return Position.of(streamState().getLastSequence() + 1);
    }

    /** Creates a consumer that starts at the time. The server reports the last message before that start as already delivered. */
    @Override
    public Position positionAt(Instant time) {
        Position end = end();
        long lastBefore = nats.call(connection -> {
            String consumer = NatsStreams.createConsumer(
                    connection,
                    name(),
                    ConsumerConfiguration.builder()
                            .deliverPolicy(DeliverPolicy.ByStartTime)
                            .startTime(time.atZone(ZoneOffset.UTC)));
            long delivered = NatsConnection.management(connection)
                    .getConsumerInfo(name(), consumer)
                    .getDelivered()
                    .getStreamSequence();
            NatsStreams.deleteConsumer(connection, name(), consumer);
            return delivered;
        });
        return Position.of(lastBefore + 1).max(start()).min(end);
    }

    @Override
    public PartitionReader newReader() {
        return new NatsStreamReader(nats, name(), subjects);
    }

    @Override
    public void close() {
        writer.close();
    }

    private StreamState streamState() {
        return nats.call(connection -> NatsStreams.state(connection, name()));
    }

    private ExpectedStream stream() {
        return requireNonNull(stream, "not connected to NATS");
    }
}
