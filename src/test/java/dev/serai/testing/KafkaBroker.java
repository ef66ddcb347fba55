package dev.serai.testing;

import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** What tests do with Kafka's own clients, on one node or on a cluster. */
public abstract class KafkaBroker implements Broker {
    /** Returns the addresses that clients start from. */
    public abstract String brokers();

    public String uri(String topic) {
        return "kafka:" + topic + "?brokers=" + brokers();
    }

    public Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", reachableBrokers()));
    }

    @Override
    public EngineSpec engine(String log) {
        return EngineSpec.of(new EndpointUri(uri(log)), null, false);
    }

    @Override
    public void write(String log, List<byte[]> records) {
        try (var producer = producer(Map.of())) {
            records.forEach(record -> producer.send(new ProducerRecord<>(log, new byte[] {'k'}, record)));
        }
    }

    @Override
    public void read(String log, Consumer<byte[]> reader) {
        readAll(log, record -> reader.accept(record.value()));
    }

    public void deleteTopic(String topic) {
        try (Admin admin = admin()) {
            join(admin.deleteTopics(List.of(topic)).all());
        }
    }

    public KafkaProducer<byte[], byte[]> producer(Map<String, Object> options) {
        Map<String, Object> config = new HashMap<>(options);
        config.put("bootstrap.servers", reachableBrokers());
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Reads every committed record that the topic has now. */
    public void readAll(String topic, Consumer<ConsumerRecord<byte[], byte[]>> reader) {
        Map<String, Object> options = Map.of(
                "bootstrap.servers", reachableBrokers(), "isolation.level", "read_committed", "fetch.max.wait.ms", 5);
        try (var consumer = new KafkaConsumer<>(options, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(partition -> new TopicPartition(topic, partition.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
            while (partitions.stream()
                    .anyMatch(partition -> consumer.position(partition) < endOffsets.get(partition))) {
                consumer.poll(Duration.ofMillis(100)).forEach(reader);
            }
        }
    }

    /** Creates a topic, and waits until its partitions have leaders. */
    public String create(NewTopic topic) {
        try (Admin admin = admin()) {
            join(admin.createTopics(List.of(topic)).all());
            int partitions = topic.replicasAssignments() == null
                    ? topic.numPartitions()
                    : topic.replicasAssignments().size();
            Map<TopicPartition, OffsetSpec> latestOffsets = IntStream.range(0, partitions)
                    .boxed()
                    .collect(Collectors.toMap(i -> new TopicPartition(topic.name(), i), i -> OffsetSpec.latest()));
            await().atMost(Duration.ofSeconds(60))
                    .pollDelay(Duration.ZERO)
                    .ignoreExceptions()
                    .until(() -> admin.listOffsets(latestOffsets).all().get().size() == partitions);
        }
        return topic.name();
    }

    /** Returns the addresses for this class's own clients, which leave out a node that a test has made fail. */
    String reachableBrokers() {
        return brokers();
    }

    static <T> T join(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
