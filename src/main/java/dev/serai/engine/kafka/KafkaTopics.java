package dev.serai.engine.kafka;

import static dev.serai.engine.kafka.KafkaBrokers.await;
import static java.util.Objects.requireNonNull;

import dev.serai.engine.KnownPositions;
import dev.serai.engine.Log;
import dev.serai.engine.PartitionsUnavailableException;
import dev.serai.engine.Position;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates topics and looks up their offsets. Thread-safe. */
final class KafkaTopics {
    private final KafkaBrokers brokers;
    private final KafkaTopicCreator creator;

    KafkaTopics(KafkaBrokers brokers) {
        this.brokers = brokers;
        this.creator = new KafkaTopicCreator(brokers);
    }

    static ConfigResource resource(String topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic);
    }

    /** Returns the topics that an address lists, or that currently match its pattern. */
    Collection<String> names(KafkaAddress address) {
        return address.pattern() == null
                ? address.topics()
                : await(admin().listTopics().names()).stream()
                        .filter(address.pattern().asMatchPredicate())
                        .toList();
    }

    /** Describes the topic before it tries to create it, because a user who may read a topic often may not create one. */
    TopicDescription createIfMissing(KafkaTopicCreator.Request topic) {
        List<String> names = List.of(topic.name());
        try {
            return describe(names).get(0);
        } catch (UnknownTopicOrPartitionException missing) {
            creator.create(topic);
            return onceKnown(() -> {
                positions(names, OffsetSpec.latest());
                return describe(names).get(0);
            });
        }
    }

    /** Returns whether retention may delete a key's only record. Returns false if the user may not read the topic's settings. */
    boolean hasDeletePolicy(String topic) {
        ConfigResource resource = resource(topic);
        try {
            ConfigEntry policy = onceKnown(() -> await(requireNonNull(
                            admin().describeConfigs(List.of(resource)).values().get(resource))))
                    .get(TopicConfig.CLEANUP_POLICY_CONFIG);
            return policy != null && policy.value().contains(TopicConfig.CLEANUP_POLICY_DELETE);
        } catch (AuthorizationException denied) {
            return false;
        }
    }

    /**
     * Returns each partition's offset for {@code spec}. A partition without such an offset is left out.
     *
     * @throws PartitionsUnavailableException if a partition has no leader, or its leader does not answer
     */
    Map<String, Position> positions(Collection<String> topics, OffsetSpec spec) {
        List<TopicDescription> descriptions = describe(topics);
        Map<TopicPartition, ListOffsetsResultInfo> offsets =
                offsets(partitions(descriptions, KafkaTopics::hasLeader), spec, IsolationLevel.READ_COMMITTED);
        Map<String, Position> positions = new TreeMap<>();
        Set<String> unavailable = new HashSet<>();
        for (TopicPartition partition : partitions(descriptions, any -> true)) {
            ListOffsetsResultInfo found = offsets.get(partition);
            if (found == null) {
                unavailable.add(KafkaRecords.partitionName(partition));
            } else if (found.offset() >= 0) {
                positions.put(KafkaRecords.partitionName(partition), Position.of(found.offset()));
            }
        }
        if (!unavailable.isEmpty()) {
            throw new PartitionsUnavailableException(new KnownPositions(positions, unavailable));
        }
        return positions;
    }

    /** Returns each partition's topic id, high watermark and leader epoch. A partition is left out if no leader answers for it. */
    Map<TopicPartition, KafkaHistory> histories(Collection<TopicPartition> partitions) {
        // The ids come first. If a topic is recreated between the requests, the next check then finds a different id.
        Map<String, TopicDescription> descriptions = new HashMap<>();
        admin().describeTopics(topicsOf(partitions)).topicNameValues().forEach((topic, description) -> {
            try {
                descriptions.put(topic, await(description));
            } catch (UnknownTopicOrPartitionException deleted) {
                // Its partitions have no leaders.
            }
        });
        Set<TopicPartition> asked = partitions(descriptions.values(), KafkaTopics::hasLeader);
        asked.retainAll(Set.copyOf(partitions));
        Map<TopicPartition, KafkaHistory> histories = new HashMap<>();
        // The records of open transactions count, because they may be of an earlier epoch than the leader's.
        offsets(asked, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED)
                .forEach((partition, end) -> histories.put(
                        partition,
                        KafkaHistory.at(
                                String.valueOf(requireNonNull(descriptions.get(partition.topic()))
                                        .topicId()),
                                end.offset(),
                                end.leaderEpoch().orElse(KafkaHistory.NO_EPOCH))));
        return histories;
    }

    /** Looks up the ids of the partitions' topics, by name. It does not block. */
    KafkaFuture<Map<String, String>> ids(Collection<TopicPartition> partitions) {
        return admin().describeTopics(topicsOf(partitions))
                .allTopicNames()
                .thenApply(topics -> topics.values().stream()
                        .collect(Collectors.toMap(TopicDescription::name, topic -> String.valueOf(topic.topicId()))));
    }

    static boolean hasLeader(TopicPartitionInfo partition) {
        return partition.leader() != null && !partition.leader().isEmpty();
    }

    /** Leaves out the partitions whose leaders do not answer in time. */
    private Map<TopicPartition, ListOffsetsResultInfo> offsets(
            Set<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
        ListOffsetsResult result = admin().listOffsets(
                        partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> spec)),
                        new ListOffsetsOptions(isolation));
        Map<TopicPartition, ListOffsetsResultInfo> offsets = new HashMap<>();
        for (TopicPartition partition : partitions) {
            try {
                offsets.put(partition, await(result.partitionResult(partition)));
            } catch (RetriableException unavailable) {
                // The caller decides what a missing partition means.
            }
        }
        return offsets;
    }

    private Admin admin() {
        return brokers.admin();
    }

    private List<TopicDescription> describe(Collection<String> topics) {
        return List.copyOf(await(admin().describeTopics(topics).allTopicNames()).values());
    }

    /** Repeats a request until the broker knows a new topic, which is a moment after the controller has confirmed it. */
    private static <T> T onceKnown(Supplier<T> request) {
        long deadline = System.nanoTime() + Log.TIMEOUT.toNanos() / 2;
        while (true) {
            try {
                return request.get();
            } catch (UnknownTopicOrPartitionException | PartitionsUnavailableException notYet) {
                if (System.nanoTime() - deadline > 0) {
                    throw notYet;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    private static List<String> topicsOf(Collection<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::topic).distinct().toList();
    }

    private static Set<TopicPartition> partitions(
            Collection<TopicDescription> topics, Predicate<TopicPartitionInfo> filter) {
        return topics.stream()
                .flatMap(topic -> topic.partitions().stream()
                        .filter(filter)
                        .map(partition -> new TopicPartition(topic.name(), partition.partition())))
                .collect(Collectors.toCollection(HashSet::new));
    }
}
