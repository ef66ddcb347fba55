package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Appender;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.PendingAppend;
import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import dev.serai.engine.StreamPartition;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One stream of a Redis log. It has its own writer thread and its own count of replicas, because in a cluster it has its own node. */
final class RedisPartition implements StreamPartition {
    final RedisStream stream;
    final RedisLossTracker losses;

    private final RedisConnections redis;
    private final EngineSpec spec;
    private final RedisMemory memory;
    private final RedisReplicas replicas;
    private final RedisConnections.WriteSession session;
    private final AtomicReference<Position> trackedEnd = new AtomicReference<>(Position.of(0));
    private final Appender appender = new Appender("Redis", this::write);

    RedisPartition(RedisConnections redis, String name, EngineSpec spec, RedisMemory memory) {
        this.redis = redis;
        this.spec = spec;
        this.memory = memory;
        this.replicas = new RedisReplicas(spec.minReplicas());
        this.stream = new RedisStream(redis, name, replicas);
        this.losses = new RedisLossTracker(stream);
        this.session = redis.new WriteSession();
    }

    @Override
    public String name() {
        return stream.name();
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        TopicTemplate topic = new TopicTemplate("");
        return appender.append(() -> events.stream()
                .map(event -> OutgoingRecord.of(event, topic, spec.format(), Binding.KAFKA))
                .toList());
    }

    @Override
    public Position start() {
        return stream.bounds().start();
    }

    @Override
    public Position end() {
        return stream.bounds().end();
    }

    @Override
    public Position positionAt(Instant time) {
        RedisStream.Slice bounds = stream.bounds();
        Position atTime = RedisEntries.position(Math.max(0, time.toEpochMilli()) + "-0");
        return atTime.max(bounds.start()).min(bounds.end());
    }

    @Override
    public PartitionReader newReader() {
        return new RedisStreamReader(stream, losses, trackedEnd);
    }

    /** Returns whether a loss of the entries before the position would lead to {@link #checkHistory}. */
    boolean isTracked(Position until) {
        return !requireNonNull(trackedEnd.get()).isBefore(until);
    }

    /** Implements {@link Log#checkHistories}. */
    HistoryCheck checkHistory(@Nullable String saved) {
        stream.countReplicas();
        RedisHistory history = saved == null ? RedisHistory.EMPTY : RedisHistory.parse(saved);
        RedisStream.Slice slice = stream.compareWith(history.anchors());
        boolean lost = slice.lostAnchors() > 0;
        if (lost && stream.confirm(history.newest())) {
            throw new IllegalStateException("the primary of the stream " + name() + " has just changed");
        }
        trackedEnd.set(slice.end());
        RedisHistory shared = history.withoutNewest(slice.lostAnchors());
        Position sharedEnd = shared.anchors().isEmpty()
                ? slice.start()
                : shared.newest().end().max(slice.start());
        return new HistoryCheck(shared.reaching(slice).format(), lost ? sharedEnd : Position.SEALED, lost);
    }

    Optional<String> replicationWarning() {
        return replicas.warning(
                name(),
                redis.call(
                        name(),
                        connection -> requireNonNull(connection.serverCommands().info())));
    }

    /** Returns the state of a bus whose first partition this is. */
    StateStore stateOf(String bus) {
        return stateIn(RedisStream.companionKey(bus + ":state", name()));
    }

    /** Returns the state that all buses share. */
    StateStore sharedState() {
        return stateIn(RedisStream.companionHash(name()));
    }

    @Override
    public void close() {
        appender.close();
        session.close();
    }

    private StateStore stateIn(String hash) {
        return new RedisStateStore(redis, hash, RedisStream.companionHash(name()), replicas);
    }

    private void write(List<PendingAppend> group) {
        List<byte[]> events = group.stream()
                .flatMap(append -> append.records().stream())
                .map(record -> requireNonNull(record.raw().body()))
                .toList();
        RedisAnchor previous = losses.lastAppended();
        try {
            losses.onAppended(previous, stream.append(session, events, previous));
        } catch (RuntimeException e) {
            if (RedisConnections.hasErrorCode(e, "OOM")) {
                memory.recordRefusal(stream);
            }
            throw e;
        }
        group.forEach(PendingAppend::succeed);
    }
}
