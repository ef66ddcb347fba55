package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.AckTracker;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.LostRecords;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.StreamPartition;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import io.nats.client.api.StreamState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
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
    private final EphemeralConsumers consumers;
    private final AckTracker acks = new AckTracker();

    /** The history that this instance has read. It may be later than the saved one, if the state was lost together with messages. */
    private final AtomicReference<@Nullable StreamHistory> lastRead = new AtomicReference<>();

    private final AtomicReference<@Nullable LostRecords> lostAfterReading = new AtomicReference<>();
    private volatile @Nullable ExpectedStream stream;
    private volatile @Nullable StreamLeader leader;

    NatsPartition(NatsConnection nats, EngineSpec spec, int index) {
        this.nats = nats;
        this.index = index;
        this.consumers = new EphemeralConsumers(nats);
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
        this.writer = new NatsWriter(nats, this::stream, (sequence, sentAt) -> {
            leader().expect(sequence);
            acks.acknowledged(name(), sequence, sentAt);
        });
    }

    static String streamName(String firstStream, int index) {
        return index == 0 ? firstStream : firstStream + "-partition-" + index;
    }

    /** Sets the stream that the server has for this partition. Call this before any method of {@link StreamPartition}. */
    void use(ExpectedStream found) {
        if (stream == null || !name().equals(found.name())) {
            leader = new StreamLeader(nats, found.name());
        }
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
        return Position.of(Math.max(1, leader().state().getFirstSequence()));
    }

    @Override
    public Position end() {
        return Position.of(leader().state().getLastSequence() + 1);
    }

    @Override
    public Position positionAt(Instant time) {
        return Position.of(leader().firstSince(time, leader().state()));
    }

    @Override
    public PartitionReader newReader() {
        return new NatsStreamReader(nats, leader(), consumers, subjects, lastRead::set);
    }

    /** Implements {@link dev.serai.engine.Log#checkHistories} for this stream. */
    HistoryCheck checkHistory(@Nullable String savedText) {
        StreamHistory saved = savedText == null ? null : StreamHistory.parse(savedText);
        StreamHistory read = lastRead.get();
        Stream.of(saved, read).filter(Objects::nonNull).forEach(known -> leader().expect(known.sequence()));
        StreamState state = leader().state();
        // The present history is read first, so that it cannot come from a stream that was replaced after the
        // comparison.
        String present = StreamHistory.at(leader(), state).format();
        OptionalLong lostFrom = saved == null ? OptionalLong.empty() : saved.divergence(leader(), state);
        if (read != null && lostFrom.isEmpty()) {
            read.divergence(leader(), state)
                    .ifPresent(from -> lostAfterReading.set(new LostRecords(name(), Position.of(from))));
        }
        lastRead.compareAndSet(read, null);
        return new HistoryCheck(
                present,
                lostFrom.isPresent() ? Position.of(lostFrom.getAsLong()) : Position.SEALED,
                lostFrom.isPresent());
    }

    /** Implements {@link dev.serai.engine.Log#takeLosses} for this stream. */
    List<LostRecords> takeLosses() {
        List<LostRecords> confirmed = acks.takeLosses(() -> Map.of(name(), end()));
        return Stream.concat(confirmed.stream(), Stream.ofNullable(lostAfterReading.getAndSet(null)))
                .toList();
    }

    StreamLeader leader() {
        return requireNonNull(leader, "not connected to NATS");
    }

    @Override
    public void close() {
        writer.close();
    }

    private ExpectedStream stream() {
        return requireNonNull(stream, "not connected to NATS");
    }
}
