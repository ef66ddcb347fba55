package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.AppendException;
import dev.serai.engine.Appender;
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
import java.util.concurrent.CompletableFuture;

/** One stream of a Redis log. It has its own writer thread and its own count of replicas, because in a cluster it has its own node. */
final class RedisPartition implements StreamPartition {
    final RedisStream stream;

    private final RedisConnections redis;
    private final EngineSpec spec;
    private final RedisMemory memory;
    private final RedisReplicas replicas;
    private final RedisConnections.WriteSession session;
    private final Appender appender = new Appender("Redis", this::write);

    RedisPartition(RedisConnections redis, String name, EngineSpec spec, RedisMemory memory) {
        this.redis = redis;
        this.spec = spec;
        this.memory = memory;
        this.stream = new RedisStream(redis, name);
        this.replicas = new RedisReplicas(redis, stream.companionHash(), spec.minReplicas());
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
        return new RedisStreamReader(redis, stream);
    }

    /** Returns the state of a bus whose first partition this is. */
    StateStore stateOf(String bus) {
        return new RedisStateStore(redis, stream.companionKey(bus + ":state"), replicas);
    }

    /** Returns the state that all buses share. */
    StateStore sharedState() {
        return new RedisStateStore(redis, stream.companionHash(), replicas);
    }

    @Override
    public void close() {
        appender.close();
        session.close();
    }

    private void write(List<PendingAppend> group) {
        int requiredReplicas;
        try {
            requiredReplicas = replicas.required();
        } catch (RuntimeException e) {
            throw AppendException.unreachable("Redis", e);
        }
        try {
            stream.append(
                    session,
                    group.stream()
                            .flatMap(append -> append.records().stream())
                            .map(record -> requireNonNull(record.raw().body()))
                            .toList(),
                    requiredReplicas);
        } catch (RuntimeException e) {
            if (RedisConnections.hasErrorCode(e, "OOM")) {
                memory.recordRefusal(stream);
            }
            throw e;
        }
        group.forEach(PendingAppend::succeed);
    }
}
