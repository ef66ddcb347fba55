package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Position;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates topics and looks up their offsets. Thread-safe. */
final class KafkaTopics implements AutoCloseable {
    private final Admin admin;

    KafkaTopics(Admin admin) {
        this.admin = admin;
    }

    /** Asks before it creates, because a user who may read a topic often may not create one. */
    void ensure(NewTopic topic) {
        try {
            partitions(topic.name());
        } catch (UnknownTopicOrPartitionException missing) {
            try {
                await(admin.createTopics(List.of(topic)).all());
            } catch (TopicExistsException createdByAnotherInstance) {
                // Which is as good.
            }
            awaitKnown(topic.name());
        }
    }

    /** Whether retention may delete a key's only record. Without the right to ask, the topic is trusted. */
    boolean expires(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            ConfigEntry policy = await(requireNonNull(
                            admin.describeConfigs(List.of(resource)).values().get(resource)))
                    .get(TopicConfig.CLEANUP_POLICY_CONFIG);
            return policy != null && policy.value().contains(TopicConfig.CLEANUP_POLICY_DELETE);
        } catch (AuthorizationException denied) {
            return false;
        }
    }

    /** A partition without a record for the spec is left out. */
    Map<String, Position> positions(String topic, OffsetSpec spec) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        partitions(topic).forEach(partition -> request.put(partition, spec));
        Map<String, Position> positions = new TreeMap<>();
        await(admin.listOffsets(request, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .all())
                .forEach((partition, found) -> {
                    if (found.offset() >= 0) {
                        positions.put(KafkaRecords.name(partition), Position.of(found.offset()));
                    }
                });
        return positions;
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }

    /** Brokers learn of a new topic a moment after the controller has answered. */
    private void awaitKnown(String topic) {
        for (int tries = 1; ; tries++) {
            try {
                positions(topic, OffsetSpec.latest());
                return;
            } catch (UnknownTopicOrPartitionException notYet) {
                if (tries == 100) {
                    throw notYet;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    private List<TopicPartition> partitions(String topic) {
        return await(requireNonNull(
                        admin.describeTopics(List.of(topic)).topicNameValues().get(topic)))
                .partitions()
                .stream()
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .toList();
    }

    private static <T> T await(KafkaFuture<T> future) {
        try {
            return future.toCompletionStage().toCompletableFuture().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : e;
        }
    }
}
