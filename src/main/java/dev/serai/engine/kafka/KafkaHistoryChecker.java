package dev.serai.engine.kafka;

import dev.serai.engine.HistoryCheck;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Finds where partitions diverge from their saved histories, by their topic ids and leader epochs. Thread-safe. */
final class KafkaHistoryChecker {
    /** A leader that has been replaced stops being asked well within this time. */
    private static final long MAX_STALE_NANOS = Duration.ofSeconds(20).toNanos();

    private final KafkaClients clients;
    private final KafkaTopics topics;

    /** For each partition whose leader may be a replaced one, the {@link System#nanoTime} at which that was first seen. */
    private final Map<String, Long> staleSince = new HashMap<>();

    /** It is open only during a check. */
    private @Nullable Consumer<byte[], byte[]> consumer;

    KafkaHistoryChecker(KafkaClients clients, KafkaTopics topics) {
        this.clients = clients;
        this.topics = topics;
    }

    synchronized Map<String, HistoryCheck> check(Set<String> partitions, Map<String, String> saved) {
        Map<TopicPartition, KafkaHistory> histories = topics.histories(
                partitions.stream().map(KafkaRecords::parsePartition).toList());
        staleSince.keySet().retainAll(partitions);
        try {
            return partitions.stream()
                    .collect(Collectors.toMap(
                            name -> name,
                            name -> checkIfAvailable(
                                    name, saved.get(name), histories.get(KafkaRecords.parsePartition(name)))));
        } finally {
            if (consumer != null) {
                consumer.close(Duration.ZERO);
                consumer = null;
            }
        }
    }

    private HistoryCheck checkIfAvailable(
            String partition, @Nullable String savedText, @Nullable KafkaHistory present) {
        if (present == null) {
            return HistoryCheck.UNAVAILABLE;
        }
        if (savedText == null) {
            return present.intact();
        }
        KafkaHistory saved = KafkaHistory.parse(savedText);
        // A leader that is cut off from its cluster looks like a log that was restored from a backup, but only until it
        // is no longer asked.
        long now = System.nanoTime();
        if (present.isBehind(saved) && now - staleSince.computeIfAbsent(partition, unused -> now) < MAX_STALE_NANOS) {
            return HistoryCheck.UNAVAILABLE;
        }
        staleSince.remove(partition);
        try {
            return check(KafkaRecords.parsePartition(partition), saved, present);
        } catch (TimeoutException leaderFailed) {
            return HistoryCheck.UNAVAILABLE;
        }
    }

    private HistoryCheck check(TopicPartition partition, KafkaHistory saved, KafkaHistory present) {
        if (!saved.topicId().equals(present.topicId()) || present.epoch() < saved.epoch()) {
            return present.divergedAt(0);
        }
        OffsetAndMetadata epochEnd = saved.epoch() == present.epoch() || saved.epoch() == KafkaHistory.NO_EPOCH
                ? null
                : endOfEpoch(partition, saved.epoch());
        if (epochEnd != null) {
            return saved.compare(present, epochEnd);
        }
        return present.end() < saved.end()
                ? present.divergedAt(present.end())
                : saved.withEpoch(present.epoch(), present.end())
                        .reaching(present.end())
                        .intact();
    }

    /**
     * Asks the leader where an epoch ends. The client offers that request only as the validation of a position, so this seeks to an offset
     * that no epoch reaches. Returns null if the broker cannot validate positions.
     */
    private @Nullable OffsetAndMetadata endOfEpoch(TopicPartition partition, int epoch) {
        if (consumer == null) {
            consumer = clients.standaloneConsumer(new PollSizeLimiter());
        }
        consumer.assign(List.of(partition));
        // The client validates a position only once it knows the partition's leader.
        consumer.endOffsets(List.of(partition));
        consumer.seek(partition, new OffsetAndMetadata(Long.MAX_VALUE, Optional.of(epoch), ""));
        try {
            consumer.position(partition);
            return null;
        } catch (LogTruncationException e) {
            return e.divergentOffsets().getOrDefault(partition, new OffsetAndMetadata(0));
        }
    }
}
