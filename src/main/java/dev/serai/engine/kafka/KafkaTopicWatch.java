package dev.serai.engine.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Notices recreated topics by their ids, because a consumer would read a new topic from its old offsets. For one thread. */
final class KafkaTopicWatch {
    private static final long INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();

    private final KafkaTopics topics;
    private final Map<String, String> ids = new HashMap<>();
    private @Nullable CompletableFuture<Map<String, String>> lookup;
    private long nextLookupAt = System.nanoTime();

    KafkaTopicWatch(KafkaTopics topics) {
        this.topics = topics;
    }

    /** Sets the id that a topic is compared with, unless it has one. Without this call, that is the first id which is looked up. */
    void expect(String topic, String id) {
        ids.putIfAbsent(topic, id);
    }

    /** Returns each topic of the partitions once, some seconds after it was recreated. It does not block. */
    Set<String> takeRecreated(Set<TopicPartition> partitions) {
        if (lookup == null && !partitions.isEmpty() && System.nanoTime() - nextLookupAt >= 0) {
            nextLookupAt = System.nanoTime() + INTERVAL_NANOS;
            // After a failure, the next lookup asks again.
            lookup = topics.ids(partitions)
                    .toCompletionStage()
                    .toCompletableFuture()
                    .exceptionally(unavailable -> Map.of());
        }
        if (lookup == null || !lookup.isDone()) {
            return Set.of();
        }
        Set<String> recreated = new HashSet<>();
        lookup.join().forEach((topic, id) -> {
            String before = ids.put(topic, id);
            if (before != null && !before.equals(id)) {
                recreated.add(topic);
            }
        });
        lookup = null;
        return recreated;
    }
}
