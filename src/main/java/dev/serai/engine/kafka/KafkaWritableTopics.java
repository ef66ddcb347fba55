package dev.serai.engine.kafka;

import dev.serai.engine.AppendException;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.utils.Utils;

/**
 * Checks the topics and partitions of records before a producer gets them. A record for a partition without a leader would fill the
 * producer's buffer until its time-out, and would keep its transaction open in the other partitions. Thread-safe.
 */
final class KafkaWritableTopics {
    /** A topic as it was described at a {@link System#nanoTime}. */
    private record Topic(int partitions, Set<Integer> leaderless, long describedAt) {}

    private static final int MAX_CACHED_TOPICS = 10_000;

    private final KafkaBrokers brokers;
    private final KafkaTopics topics;
    private final boolean knowsPartitioner;
    private final Map<String, Topic> known = new ConcurrentHashMap<>();

    KafkaWritableTopics(KafkaClients clients) {
        this.brokers = clients.brokers();
        this.topics = new KafkaTopics(brokers);
        this.knowsPartitioner = clients.usesDefaultPartitioner();
    }

    /** Creates the missing topics of an append, and returns whether it may be sent. Otherwise the append has failed. */
    boolean admit(PendingAppend append) {
        if (append.failIfExpired("Kafka is not taking records")) {
            return false;
        }
        try {
            append.records().forEach(this::check);
            return true;
        } catch (RuntimeException e) {
            append.fail(KafkaRecords.toAppendException(e, AppendException.Kind.UNAVAILABLE));
            return false;
        }
    }

    /** Forgets a topic. Call this after a failed write, because the topic may have been deleted or have lost a leader. */
    void invalidate(String topic) {
        known.remove(topic);
    }

    private void check(OutgoingRecord record) {
        Topic topic = known.get(record.topic());
        if (topic == null || isOutdated(topic)) {
            topic = describe(record.topic());
        }
        byte[] key = record.raw().key();
        // The producer sends a record without a key to a partition that has a leader.
        if (!topic.leaderless().isEmpty() && key != null && knowsPartitioner) {
            int partition = Utils.toPositive(Utils.murmur2(key)) % topic.partitions();
            if (topic.leaderless().contains(partition)) {
                throw AppendException.unavailable(
                        "the Kafka partition " + new TopicPartition(record.topic(), partition) + " has no leader");
            }
        }
    }

    private boolean isOutdated(Topic topic) {
        return brokers.hasOneLeftSince(topic.describedAt())
                || (!topic.leaderless().isEmpty()
                        && System.nanoTime() - topic.describedAt() > KafkaBrokers.REFRESH_INTERVAL.toNanos());
    }

    private Topic describe(String name) {
        if (name.endsWith(KafkaAddress.STATE_TOPIC_SUFFIX)) {
            throw AppendException.refused(
                    "topics that end in " + KafkaAddress.STATE_TOPIC_SUFFIX + " are reserved for Serai's state");
        }
        if (known.size() >= MAX_CACHED_TOPICS) {
            known.clear();
        }
        List<TopicPartitionInfo> partitions = topics.createIfMissing(KafkaTopicCreator.Request.eventTopic(name))
                .partitions();
        Topic topic = new Topic(
                partitions.size(),
                partitions.stream()
                        .filter(partition -> !KafkaTopics.hasLeader(partition))
                        .map(TopicPartitionInfo::partition)
                        .collect(Collectors.toSet()),
                System.nanoTime());
        known.put(name, topic);
        return topic;
    }
}
