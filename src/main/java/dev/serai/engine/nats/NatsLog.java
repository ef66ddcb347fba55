package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.LostRecords;
import dev.serai.engine.PartitionCount;
import dev.serai.engine.PartitionedLog;
import dev.serai.engine.UnusableEngineException;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A log on some subjects of one JetStream stream for each partition. All partitions share one connection. */
final class NatsLog extends PartitionedLog<NatsPartition> {

    private static final Logger LOG = LoggerFactory.getLogger(NatsLog.class);
    private static final Duration DEFAULT_MAX_AGE = Duration.ofDays(7);

    private final String bus;
    private final String engine;
    private final EngineSpec spec;
    private final NatsConnection nats;
    private final NatsPartition first;
    private final StreamReplicas replicas;
    private final @Nullable String configuredStream;
    private volatile @Nullable NatsStateStore state;

    NatsLog(String bus, String engine, EngineSpec spec, NatsConnection nats) {
        super(spec.partitions());
        this.bus = bus;
        this.engine = engine;
        this.spec = spec;
        this.nats = nats;
        this.replicas = new StreamReplicas(nats);
        this.first = new NatsPartition(nats, spec, 0);
        this.configuredStream = Optional.ofNullable(spec.stream())
                .or(() -> spec.uri().option("jetstreamName"))
                .orElse(null);
        boolean everySubject = first.subjects.filters().contains(">");
        if (everySubject && requireNonNullElse(spec.partitions(), 1) > 1) {
            throw new IllegalArgumentException(
                    "stands for every subject, which leaves none for further partitions; put a prefix in it, or list types that start with a word and a dot");
        }
        if (everySubject && configuredStream == null) {
            throw new IllegalArgumentException(
                    "stands for every subject; put a prefix in it, list types that start with a word and a dot, or name a stream");
        }
        if (configuredStream != null && !configuredStream.matches("[\\w-]{1,200}")) {
            throw new IllegalArgumentException("the name of its stream may have only letters, digits, '-' and '_'");
        }
    }

    @Override
    protected NatsPartition newPartition(int index) {
        return index == 0 ? first : new NatsPartition(nats, spec, index);
    }

    @Override
    public boolean isWritable() {
        return first.isWritable();
    }

    @Override
    public synchronized void attach() {
        String name = configuredStream != null
                ? configuredStream
                : nats.call(connection ->
                                NatsStreams.findBySubjects(NatsConnection.management(connection), first.subjects))
                        .orElseThrow(() -> new UnusableEngineException("no stream has the subjects of this address"));
        NatsStateStore found = newStateStore(name);
        openPartitions(
                found.hasEntries() ? PartitionCount.read(found.shared()) : 1,
                partition ->
                        partition.use(new ExpectedStream(NatsPartition.streamName(name, partition.index), List.of())));
        state = found;
    }

    /** A further partition's new stream keeps messages for as long as the first stream does. */
    @Override
    public synchronized void prepare() {
        var firstDefaults = new NatsStreams.Defaults(DEFAULT_MAX_AGE, requireNonNullElse(spec.partitions(), 1));
        StreamConfiguration firstStream = nats.call(
                connection -> NatsStreams.ensure(connection, configuredStream, engine, first.subjects, firstDefaults));
        String name = firstStream.getName();
        NatsStateStore found = newStateStore(name);
        replicas.complete(nats.call(connection -> found.ensureBucket(connection, StreamReplicas.wanted(firstStream))));
        int count = agreeOnCount(name, found.shared(), () -> found.hasEntries() && !hasCreatedPartitions(name));
        var defaults = new NatsStreams.Defaults(firstStream.getMaxAge(), count);
        openPartitions(count, partition -> {
            StreamConfiguration stream = partition.index == 0
                    ? firstStream
                    : nats.call(connection -> NatsStreams.ensure(
                            connection,
                            NatsPartition.streamName(name, partition.index),
                            engine,
                            partition.subjects,
                            defaults));
            replicas.complete(stream);
            if (state == null) {
                logDurabilityRisks(stream);
            }
            partition.use(new ExpectedStream(stream.getName(), stream.getSubjects()));
        });
        state = found;
    }

    @Override
    public Map<String, HistoryCheck> checkHistories(Set<String> names, Map<String, String> saved) {
        Map<String, HistoryCheck> checks = new HashMap<>();
        names.forEach(name -> checks.put(name, partition(name).checkHistory(saved.get(name))));
        discardBuffers();
        return checks;
    }

    /** Losses that were already taken are returned even if a further stream is unavailable. */
    @Override
    public List<LostRecords> takeLosses() {
        List<LostRecords> losses = new ArrayList<>();
        for (NatsPartition partition : partitions()) {
            try {
                losses.addAll(partition.takeLosses());
            } catch (IllegalStateException unavailable) {
                if (losses.isEmpty()) {
                    throw unavailable;
                }
            }
        }
        return losses;
    }

    @Override
    public List<String> replicationWarnings() {
        return Stream.concat(
                        partitions().stream()
                                .map(partition -> partition.leader().info()),
                        Stream.of(state().info()))
                .flatMap(info -> StreamReplicas.warning(info).stream())
                .toList();
    }

    @Override
    public NatsStateStore state() {
        return requireNonNull(state, "not connected to NATS");
    }

    @Override
    public void close() {
        replicas.close();
        super.close();
        nats.close();
    }

    private NatsStateStore newStateStore(String stream) {
        return new NatsStateStore(nats, "serai-" + stream, bus, spec.uri().path());
    }

    /** Tells a bucket that has lost the number of partitions from one that never had it. */
    private boolean hasCreatedPartitions(String firstStream) {
        return nats.call(connection -> NatsStreams.find(connection, NatsPartition.streamName(firstStream, 1)))
                .filter(StreamReplicas::wasCreatedBySerai)
                .isPresent();
    }

    private void logDurabilityRisks(StreamConfiguration stream) {
        if (stream.getStorageType() == StorageType.Memory) {
            LOG.warn(
                    "The NATS stream {} does not persist, so a restart of its server loses events. Use file storage.",
                    stream.getName());
        } else if (stream.getReplicas() < 2) {
            LOG.info(
                    "The NATS stream {} has one replica. Unless its server has sync_interval: always, a power failure loses its latest events.",
                    stream.getName());
        }
        if (stream.getMaxMsgsPerSubject() > 0) {
            LOG.warn(
                    "The NATS stream {} limits its messages for each subject. Serai cannot detect when that limit deletes unread events.",
                    stream.getName());
        }
    }
}
