package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.Log;
import dev.serai.engine.Outgoing;
import dev.serai.engine.Position;
import dev.serai.engine.Ranges;
import dev.serai.engine.State;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.resource.EngineSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.jspecify.annotations.Nullable;

/** Some topics. The bus's group on them is {@code BUS.NAME}, after the first topic or, for a pattern, the engine. */
final class KafkaLog implements Log {
    private final KafkaClients clients;
    private final KafkaAddress address;
    private final String group;
    private final EngineSpec spec;
    private final KafkaTopics topics;
    private final KafkaAppender singles;
    private final KafkaTransactions batches;
    private final Ranges ranges;
    private volatile @Nullable KafkaState state;

    KafkaLog(String bus, String engine, EngineSpec spec, KafkaClients clients) {
        this.clients = clients;
        this.address = KafkaAddress.of(spec.uri(), spec.types());
        this.group = bus + "."
                + (address.names().isEmpty() ? engine : address.names().get(0));
        this.spec = spec;
        this.topics = new KafkaTopics(clients);
        this.singles = new KafkaAppender(clients, topics);
        this.batches = new KafkaTransactions(clients, topics, group);
        this.ranges = new Ranges(() -> new KafkaScan(clients));
    }

    @Override
    public boolean isWritable() {
        return address.target() != null;
    }

    @Override
    public synchronized void prepare() {
        address.names().forEach(topic -> topics.ensure(new NewTopic(topic, Optional.empty(), Optional.empty())));
        if (state == null) {
            state = KafkaState.open(group + KafkaAddress.STATE, topics, clients);
        }
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        return events.size() == 1
                ? singles.append(() -> List.of(record(events.get(0))))
                : batches.append(() -> events.stream().map(this::record).toList());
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
    public Map<String, Position> positionsAt(Instant time) {
        // The ends come first, so that a record that arrives between the two questions is not passed over.
        Map<String, Position> positions = ends();
        positions.putAll(
                topics.positions(topics.names(address), OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()))));
        return positions;
    }

    @Override
    public Batch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return ranges.read(partition, from, until, maxRecords, maxBytes);
    }

    @Override
    public Head follow(Head.Listener listener) {
        return new KafkaHead(clients, group, address, listener);
    }

    @Override
    public State state() {
        return requireNonNull(state, "not connected to Kafka");
    }

    @Override
    public synchronized void close() {
        singles.close();
        batches.close();
        ranges.close();
        Optional.ofNullable(state).ifPresent(KafkaState::close);
        state = null;
        topics.close();
    }

    private Outgoing record(Event event) {
        return Outgoing.of(event, requireNonNull(address.target()), spec.format(), Binding.KAFKA);
    }
}
