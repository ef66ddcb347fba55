package dev.serai.engine.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells whether the group coordinator has recently confirmed a consumer's membership. A consumer that is cut off keeps its
 * assignment and polls without an error, and the client does not expose the results of its heartbeats. The evidence is therefore an
 * offset commit, which the coordinator accepts only from a current member, and which it counts as a heartbeat.
 *
 * <p>Only {@link #isValid} is thread-safe.
 */
final class KafkaLease {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaLease.class);
    private static final long RENEWAL_NANOS = Duration.ofSeconds(1).toNanos();

    private final Consumer<?, ?> consumer;
    private final long durationNanos;
    private final Map<TopicPartition, OffsetAndMetadata> lastOffsets = new HashMap<>();
    private long lastCommitAt = System.nanoTime();
    private volatile long expiresAt = lastCommitAt;

    KafkaLease(Consumer<?, ?> consumer, Duration sessionTimeout) {
        this.consumer = consumer;
        // The lease ends a little before the coordinator may give the partitions to another member.
        this.durationNanos = sessionTimeout.toNanos() / 10 * 9;
    }

    boolean isValid(long now) {
        return now - expiresAt < 0;
    }

    /** Returns whether the coordinator has confirmed the membership after the given time. */
    boolean isConfirmedSince(long nanoTime) {
        return expiresAt - durationNanos - nanoTime > 0;
    }

    /** Notes that the consumer was a member of the group at the given time. */
    void confirm(long nanoTime) {
        if (nanoTime + durationNanos - expiresAt > 0) {
            expiresAt = nanoTime + durationNanos;
        }
    }

    /** Commits the offsets of those partitions that the consumer still has. It does not block. */
    void commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        lastOffsets.putAll(offsets);
        send(Integer.MAX_VALUE);
    }

    /** Commits one partition's offset again, if no commit was sent for a second. It does not block. */
    void renewIfDue() {
        if (System.nanoTime() - lastCommitAt > RENEWAL_NANOS) {
            send(1);
        }
    }

    private void send(int maxPartitions) {
        long sentAt = System.nanoTime();
        lastCommitAt = sentAt;
        lastOffsets.keySet().retainAll(consumer.assignment());
        // The client completes an empty commit without asking the coordinator.
        if (!lastOffsets.isEmpty()) {
            consumer.commitAsync(
                    lastOffsets.entrySet().stream()
                            .limit(maxPartitions)
                            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
                    (committed, failure) -> {
                        if (failure == null) {
                            confirm(sentAt);
                        } else {
                            LOG.debug("The group's offsets were not committed", failure);
                        }
                    });
        }
    }
}
