package dev.serai.engine.kafka;

import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import dev.serai.resource.EngineSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.CamelContext;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** One topic. The bus's group on it is {@code BUS.TOPIC}, and its state lies in {@code BUS.TOPIC.state}. */
public final class KafkaLog implements Log {
    private record Connected(
            KafkaTopics topics,
            KafkaAppender appender,
            KafkaTransactions transactions,
            KafkaState state,
            KafkaReaders readers) {}

    private final KafkaClients clients;
    private final String topic;
    private final String group;
    private final EngineSpec spec;
    private volatile @Nullable Connected connected;

    public KafkaLog(String bus, EngineSpec spec, CamelContext context) {
        this.clients = new KafkaClients((KafkaEndpoint) spec.uri().create(context));
        this.topic = clients.topic();
        this.group = bus + "." + topic;
        this.spec = spec;
    }

    @Override
    public synchronized void prepare() {
        if (connected != null) {
            return;
        }
        KafkaTopics topics = new KafkaTopics(clients.admin());
        try {
            topics.ensure(new NewTopic(topic, Optional.empty(), Optional.empty()));
            KafkaState state = KafkaState.open(group + ".state", topics, clients);
            connected = new Connected(
                    topics,
                    new KafkaAppender(clients, group, this::record),
                    new KafkaTransactions(clients, group, this::record),
                    state,
                    new KafkaReaders(clients));
        } catch (RuntimeException e) {
            topics.close();
            throw e;
        }
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        return events.size() == 1
                ? connected().appender().append(events)
                : connected().transactions().append(events);
    }

    @Override
    public Map<String, Position> starts() {
        return connected().topics().positions(topic, OffsetSpec.earliest());
    }

    @Override
    public Map<String, Position> ends() {
        return connected().topics().positions(topic, OffsetSpec.latest());
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        // The ends come first, so that a record that arrives between the two questions is not passed over.
        Map<String, Position> positions = ends();
        positions.putAll(
                connected().topics().positions(topic, OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()))));
        return positions;
    }

    @Override
    public Batch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return connected().readers().read(partition, from, until, maxRecords, maxBytes);
    }

    @Override
    public Head follow(Head.Listener listener) {
        return new KafkaHead(clients.member(group), topic, listener);
    }

    @Override
    public State state() {
        return connected().state();
    }

    @Override
    public synchronized void close() {
        Connected open = connected;
        connected = null;
        if (open != null) {
            open.appender().close();
            open.transactions().close();
            open.readers().close();
            open.state().close();
            open.topics().close();
        }
    }

    private ProducerRecord<byte[], byte[]> record(Event event) {
        RawRecord binary = spec.format() == EngineSpec.Format.BINARY ? Binding.KAFKA.binary(event) : null;
        return KafkaRecords.write(topic, binary != null ? binary : Binding.KAFKA.structured(event));
    }

    private Connected connected() {
        Connected open = connected;
        if (open == null) {
            throw new IllegalStateException("not connected to the Kafka topic " + topic);
        }
        return open;
    }
}
