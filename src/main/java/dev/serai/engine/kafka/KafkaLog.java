package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LostRecords;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RangeReader;
import dev.serai.engine.RecordBatch;
import dev.serai.engine.StateStore;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.jspecify.annotations.Nullable;

/**
 * A log on one or more Kafka topics. The bus's consumer group is {@code BUS.NAME}, where {@code NAME} is the first topic or,
 * for a pattern, the engine's name.
 */
final class KafkaLog implements Log {
    private final KafkaClients clients;
    private final KafkaAddress address;
    private final String group;
    private final EngineSpec spec;
    private final KafkaTopics topics;
    private final KafkaWriter writer;
    private final KafkaTransactions transactions;
    private final RangeReader rangeReader;
    private final KafkaLossDetector losses;
    private final KafkaHistoryChecker historyChecker;
    private volatile @Nullable KafkaStateStore state;

    KafkaLog(String bus, String engine, EngineSpec spec, KafkaClients clients) {
        this.clients = clients;
        this.address = KafkaAddress.of(spec.uri(), spec.types());
        this.group = bus + "."
                + (address.topics().isEmpty() ? engine : address.topics().get(0));
        this.spec = spec;
        this.topics = new KafkaTopics(clients.brokers());
        this.rangeReader = new RangeReader(() -> new KafkaPartitionReader(clients));
        this.losses = new KafkaLossDetector(topics, rangeReader);
        this.historyChecker = new KafkaHistoryChecker(clients, topics);
        this.writer = new KafkaWriter(clients, losses::acknowledged);
        this.transactions = new KafkaTransactions(clients, group, losses::acknowledged);
    }

    @Override
    public boolean isWritable() {
        return address.target() != null;
    }

    @Override
    public synchronized void prepare() {
        clients.brokers().connect();
        address.topics().forEach(topic -> topics.createIfMissing(KafkaTopicCreator.Request.eventTopic(topic)));
        if (state == null) {
            state = KafkaStateStore.open(stateTopic(), topics, clients);
        }
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        return events.size() == 1
                ? writer.append(() -> encode(events.get(0)))
                : transactions.append(() -> events.stream().map(this::encode).toList());
    }

    @Override
    public Map<String, Position> starts() {
        return topics.positions(topics.names(address), OffsetSpec.earliest());
    }

    @Override
    public Map<String, Position> ends() {
        return topics.positions(topics.names(address), OffsetSpec.latest());
    }

    @Override
    public Map<String, HistoryCheck> checkHistories(Set<String> partitions, Map<String, String> saved) {
        try {
            return historyChecker.check(partitions, saved);
        } finally {
            rangeReader.discardBuffers();
        }
    }

    @Override
    public List<LostRecords> takeLosses() {
        return losses.takeLosses();
    }

    @Override
    public List<String> replicationWarnings() {
        return KafkaReplicationCheck.warnings(
                clients.brokers(),
                Stream.concat(topics.names(address).stream(), Stream.of(stateTopic()))
                        .distinct()
                        .toList());
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        // The ends are fetched first, so that a record that arrives between the two requests is not skipped.
        Map<String, Position> positions = ends();
        positions.putAll(
                topics.positions(topics.names(address), OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()))));
        return positions;
    }

    /** A topic keeps its producers' times unless its {@code message.timestamp.type} is {@code LogAppendTime}. */
    @Override
    public boolean hasProducerTimes() {
        return true;
    }

    @Override
    public RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return rangeReader.read(partition, from, until, maxRecords, maxBytes);
    }

    @Override
    public LogConsumer subscribe(LogConsumer.RebalanceListener listener) {
        return new KafkaLogConsumer(clients, topics, group, address, listener);
    }

    @Override
    public StateStore state() {
        return requireNonNull(state, "not connected to Kafka");
    }

    @Override
    public synchronized void close() {
        writer.close();
        transactions.close();
        rangeReader.close();
        Optional.ofNullable(state).ifPresent(KafkaStateStore::close);
        state = null;
        clients.brokers().close();
    }

    private String stateTopic() {
        return group + KafkaAddress.STATE_TOPIC_SUFFIX;
    }

    private OutgoingRecord encode(Event event) {
        return OutgoingRecord.of(event, requireNonNull(address.target()), spec.format(), Binding.KAFKA);
    }
}
