package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Append;
import dev.serai.engine.Appender;
import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.LeasedHead;
import dev.serai.engine.Log;
import dev.serai.engine.Outgoing;
import dev.serai.engine.Position;
import dev.serai.engine.Ranges;
import dev.serai.engine.Scan;
import dev.serai.engine.State;
import dev.serai.engine.Topic;
import dev.serai.engine.Trimmable;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.resource.EngineSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One stream, which is one partition. */
final class RedisLog implements Log, Trimmable {
    private static final Logger LOG = LoggerFactory.getLogger(RedisLog.class);

    private final String bus;
    private final EngineSpec spec;
    private final Redis redis;
    private final RedisStream stream;
    private final Appender appender = new Appender("Redis", this::write);
    private final Ranges ranges = new Ranges(this::scan);
    private final String self = UUID.randomUUID().toString();
    private boolean inspected;

    RedisLog(String bus, String stream, EngineSpec spec, Redis redis) {
        this.bus = bus;
        this.spec = spec;
        this.redis = redis;
        this.stream = new RedisStream(redis, stream);
    }

    /** A stream that Serai only reads is somebody else's to create, and so to trim. */
    @Override
    public synchronized void prepare() {
        stream.join(bus, !spec.readOnly());
        if (!inspected) {
            inspected = true;
            reportRisks();
        }
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        Topic topic = new Topic("");
        return appender.append(() -> events.stream()
                .map(event -> Outgoing.of(event, topic, spec.format(), Binding.KAFKA))
                .toList());
    }

    @Override
    public Map<String, Position> starts() {
        return Map.of(stream.name(), stream.read(Position.of(0), 0, 0).start());
    }

    @Override
    public Map<String, Position> ends() {
        return Map.of(stream.name(), stream.read(Position.of(0), 0, 0).end());
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        RedisStream.Slice bounds = stream.read(Position.of(0), 0, 0);
        Position at = RedisEntries.position(Math.max(0, time.toEpochMilli()) + "-0");
        return Map.of(stream.name(), at.max(bounds.start()).min(bounds.end()));
    }

    @Override
    public boolean countsRecords() {
        return false;
    }

    @Override
    public String describe(Position position) {
        return RedisEntries.id(position) + (position.index() == 0 ? "" : "." + position.index());
    }

    @Override
    public Batch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return ranges.read(partition, from, until, maxRecords, maxBytes);
    }

    @Override
    public Head follow(Head.Listener listener) {
        return new LeasedHead(state(), self, () -> List.of(Set.of(stream.name())), this::scan, listener);
    }

    @Override
    public State state() {
        return state(bus);
    }

    @Override
    public Optional<Trimmable> trimmable() {
        return stream.wasCreatedBySerai() ? Optional.of(this) : Optional.empty();
    }

    @Override
    public long bytes() {
        return stream.bytes();
    }

    @Override
    public Map<String, State> states() {
        return stream.buses().stream().collect(Collectors.toMap(name -> name, this::state));
    }

    @Override
    public boolean trim(Position before) {
        return stream.trim(before);
    }

    @Override
    public void close() {
        appender.close();
        ranges.close();
        redis.close();
    }

    private State state(String name) {
        return new RedisState(redis, stream.beside(name + ":state"));
    }

    private Scan scan() {
        return new RedisScan(redis, stream);
    }

    private void write(List<Append> group) {
        stream.append(group.stream()
                .flatMap(append -> append.records().stream())
                .map(record -> requireNonNull(record.raw().body()))
                .toList());
        group.forEach(Append::stored);
    }

    /** Hosted services often hide their settings, and then nothing can be said. */
    private void reportRisks() {
        Properties settings = new Properties();
        try {
            for (String pattern : List.of("append*", "maxmemory*")) {
                settings.putAll(redis.call(
                        connection -> requireNonNull(connection.serverCommands().getConfig(pattern))));
            }
        } catch (RuntimeException hidden) {
            LOG.info("Redis at {} does not show whether it persists: {}", spec.uri(), Excerpt.of(hidden));
            return;
        }
        if (!"yes".equals(settings.get("appendonly"))) {
            LOG.warn(
                    "Redis at {} does not persist each write, so a restart of it loses events. Set appendonly yes.",
                    spec.uri());
        } else if (!"always".equals(settings.get("appendfsync"))) {
            LOG.warn(
                    "Redis at {} answers before it syncs, so a power failure loses events. Set appendfsync always.",
                    spec.uri());
        }
        if (settings.getProperty("maxmemory-policy", "").startsWith("allkeys")) {
            LOG.warn("Redis at {} may evict the stream when it is full. Set maxmemory-policy noeviction.", spec.uri());
        }
    }
}
