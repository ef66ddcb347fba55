package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.LostRecords;
import dev.serai.engine.PartitionCount;
import dev.serai.engine.PartitionedLog;
import dev.serai.engine.Position;
import dev.serai.engine.RangeReader;
import dev.serai.engine.RecordBatch;
import dev.serai.engine.StateStore;
import dev.serai.engine.TrimmableLog;
import dev.serai.json.SafeText;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A log on the Redis stream {@code STREAM} and, for further partitions, the streams {@code STREAM:partition:1} and so on. */
final class RedisLog extends PartitionedLog<RedisPartition> {
    private static final Logger LOG = LoggerFactory.getLogger(RedisLog.class);

    private final String bus;
    private final EngineSpec spec;
    private final RedisConnections redis;
    private final RedisMemory memory;
    private final RedisPartition first;
    private boolean risksLogged;

    RedisLog(String bus, String stream, EngineSpec spec, RedisConnections redis) {
        super(spec.partitions());
        this.bus = bus;
        this.spec = spec;
        this.redis = redis;
        this.memory = new RedisMemory(redis);
        this.first = new RedisPartition(redis, stream, spec, memory);
    }

    /** The index comes last, where consecutive digits give hash slots that lie far apart. */
    @Override
    protected RedisPartition newPartition(int index) {
        return index == 0 ? first : new RedisPartition(redis, first.name() + ":partition:" + index, spec, memory);
    }

    @Override
    public void attach() {
        openPartitions(PartitionCount.read(first.sharedState()), partition -> {});
    }

    /** Does not create a read-only stream. Its producer creates that stream, and so remains responsible for trimming it. */
    @Override
    public synchronized void prepare() {
        int count = agreeOnCount(
                first.name(), first.sharedState(), () -> !first.stream.buses().isEmpty());
        first.stream.registerBus(bus);
        openPartitions(count, partition -> {
            if (!spec.readOnly()) {
                partition.stream.createIfMissing();
            }
        });
        if (!risksLogged) {
            risksLogged = true;
            logDurabilityRisks();
        }
    }

    /** Keeps records for the next read only if it would notice their loss. The newest may be unconfirmed, and vanish in any failover. */
    @Override
    public RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        RedisPartition source = partition(partition);
        if (source.isTracked(until)) {
            return super.read(partition, from, until, maxRecords, maxBytes);
        }
        try (RangeReader once = new RangeReader(source::newReader)) {
            return once.read(partition, from, until, maxRecords, maxBytes);
        }
    }

    @Override
    public Map<String, HistoryCheck> checkHistories(Set<String> partitions, Map<String, String> saved) {
        Map<String, HistoryCheck> checks = partitions.stream()
                .collect(Collectors.toMap(name -> name, name -> partition(name).checkHistory(saved.get(name))));
        discardBuffers();
        return checks;
    }

    /** Also counts the replicas, so that an idle stream's next write knows of those that have come or gone. */
    @Override
    public List<LostRecords> takeLosses() {
        for (RedisPartition partition : partitions()) {
            partition.stream.countReplicas();
            partition.losses.check();
        }
        return partitions().stream()
                .flatMap(partition -> partition.losses.take().stream())
                .toList();
    }

    @Override
    public List<String> replicationWarnings() {
        return partitions().stream()
                .flatMap(partition -> partition.replicationWarning().stream())
                .toList();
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
    public StateStore state() {
        return first.stateOf(bus);
    }

    @Override
    public Optional<TrimmableLog> trimmable() {
        TrimmableLog retention = new RedisRetention(partitions(), memory);
        return retention.partitions().isEmpty() ? Optional.empty() : Optional.of(retention);
    }

    @Override
    public void close() {
        super.close();
        redis.close();
    }

    /**
     * Warns about settings that can lose events. Hosted services often hide their settings, which is then only noted in the
     * log.
     */
    private void logDurabilityRisks() {
        Properties settings = new Properties();
        try {
            for (String pattern : List.of("append*", "maxmemory*")) {
                settings.putAll(redis.call(
                        first.name(),
                        connection -> requireNonNull(connection.serverCommands().getConfig(pattern))));
            }
        } catch (RuntimeException hidden) {
            LOG.info("Redis at {} does not show whether it persists: {}", spec.uri(), SafeText.of(hidden));
            return;
        }
        if (!"yes".equals(settings.get("appendonly"))) {
            LOG.warn(
                    "Redis at {} does not persist each write, so restarting it loses events. Set appendonly yes.",
                    spec.uri());
        } else if (!"always".equals(settings.get("appendfsync"))) {
            LOG.warn(
                    "Redis at {} acknowledges a write before it syncs, so a power failure loses events. Set appendfsync always.",
                    spec.uri());
        }
        if (settings.getProperty("maxmemory-policy", "").startsWith("allkeys")) {
            LOG.warn("Redis at {} may evict the stream when it is full. Set maxmemory-policy noeviction.", spec.uri());
        }
    }
}
