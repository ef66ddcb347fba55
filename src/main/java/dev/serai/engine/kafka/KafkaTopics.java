package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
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
import org.jspecify.annotations.Nullable;

/** Creates topics and looks up their offsets. Thread-safe. */
final class KafkaTopics implements AutoCloseable {
    private static final int MOST_REMEMBERED = 10_000;

    private final KafkaClients clients;
    private final Set<String> existing = ConcurrentHashMap.newKeySet();
    private @Nullable Admin admin;

    KafkaTopics(KafkaClients clients) {
        this.clients = clients;
    }

    /** The topics of an address, as they are now. */
    Collection<String> names(KafkaAddress address) {
        return address.pattern() == null
                ? address.names()
                : await(admin().listTopics().names()).stream()
                        .filter(address.pattern().asMatchPredicate())
                        .toList();
    }

    /** Creates a topic that a record is about to be written to, unless it is known to exist. */
    void beforeWriting(String topic) {
        if (!existing.contains(topic)) {
            if (topic.endsWith(KafkaAddress.STATE)) {
                throw AppendException.refused("topics that end in " + KafkaAddress.STATE + " are Serai's own");
            }
            if (existing.size() == MOST_REMEMBERED) {
                existing.clear();
            }
            ensure(new NewTopic(topic, Optional.empty(), Optional.empty()));
            existing.add(topic);
        }
    }

    /** Throws an {@link AppendException} unless a broker answers. */
    void ping() {
        try {
            await(admin().describeCluster(new DescribeClusterOptions().timeoutMs((int) Log.TIMEOUT.toMillis() / 3))
                    .clusterId());
        } catch (RuntimeException e) {
            throw AppendException.unreachable("Kafka", e);
        }
    }

    /** A write has failed, perhaps because its topic was deleted. */
    void doubt(String topic) {
        existing.remove(topic);
    }

    /** Asks before it creates, because a user who may read a topic often may not create one. */
    void ensure(NewTopic topic) {
        try {
            partitions(List.of(topic.name()));
        } catch (UnknownTopicOrPartitionException missing) {
            try {
                await(admin().createTopics(List.of(topic)).all());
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
                            admin().describeConfigs(List.of(resource)).values().get(resource)))
                    .get(TopicConfig.CLEANUP_POLICY_CONFIG);
            return policy != null && policy.value().contains(TopicConfig.CLEANUP_POLICY_DELETE);
        } catch (AuthorizationException denied) {
            return false;
        }
    }

    /** A partition without a record for the spec is left out. */
    Map<String, Position> positions(Collection<String> topics, OffsetSpec spec) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        partitions(topics).forEach(partition -> request.put(partition, spec));
        Map<String, Position> positions = new TreeMap<>();
        await(admin().listOffsets(request, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .all())
                .forEach((partition, found) -> {
                    if (found.offset() >= 0) {
                        positions.put(KafkaRecords.name(partition), Position.of(found.offset()));
                    }
                });
        return positions;
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }

    private synchronized Admin admin() {
        if (admin == null) {
            admin = clients.admin();
        }
        return admin;
    }

    /** Brokers learn of a new topic a moment after the controller has answered. */
    private void awaitKnown(String topic) {
        for (int tries = 1; ; tries++) {
            try {
                positions(List.of(topic), OffsetSpec.latest());
                return;
            } catch (UnknownTopicOrPartitionException notYet) {
                if (tries == 100) {
                    throw notYet;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    private List<TopicPartition> partitions(Collection<String> topics) {
        return await(admin().describeTopics(topics).allTopicNames()).values().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> new TopicPartition(topic.name(), partition.partition())))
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
