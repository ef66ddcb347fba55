package dev.serai.engine.kafka;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Extends the histories of a consumer's open partitions, and throws when one diverges in a way that the client does not notice. The
 * client notices only a truncation that reaches below its own position. For one thread.
 */
final class KafkaHistoryTracker {
    private final KafkaTopicWatch topicWatch;
    private final Map<TopicPartition, KafkaHistory> histories = new HashMap<>();

    KafkaHistoryTracker(KafkaTopics topics) {
        this.topicWatch = new KafkaTopicWatch(topics);
    }

    void track(TopicPartition partition, KafkaHistory history) {
        histories.put(partition, history);
        topicWatch.expect(partition.topic(), history.topicId());
    }

    void forget(TopicPartition partition) {
        histories.remove(partition);
    }

    /** Adds fetched records to a partition's history, and returns the history's text, or null if it has not changed. */
    @Nullable
    String advance(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        KafkaHistory before = histories.get(partition);
        if (before == null || records.isEmpty()) {
            return null;
        }
        KafkaHistory history = before;
        ConsumerRecord<byte[], byte[]> last = records.get(records.size() - 1);
        if (before.epoch() != KafkaHistory.NO_EPOCH && epochOf(last) > before.epoch()) {
            for (ConsumerRecord<byte[], byte[]> record : records) {
                if (epochOf(record) > before.epoch() && record.offset() < before.end()) {
                    throw new IllegalStateException(partition + " was truncated to offset " + record.offset());
                }
                history = history.withEpoch(epochOf(record), record.offset());
            }
        }
        history = history.reaching(last.offset() + 1);
        histories.put(partition, history);
        return history.equals(before) ? null : history.format();
    }

    /** Throws some seconds after a topic was recreated. It does not block. */
    void checkTopicIds() {
        Set<String> recreated = topicWatch.takeRecreated(histories.keySet());
        if (!recreated.isEmpty()) {
            throw new IllegalStateException("the topic " + Collections.min(recreated) + " was recreated");
        }
    }

    private static int epochOf(ConsumerRecord<?, ?> record) {
        return record.leaderEpoch().orElse(KafkaHistory.NO_EPOCH);
    }
}
