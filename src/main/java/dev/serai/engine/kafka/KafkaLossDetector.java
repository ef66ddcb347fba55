package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.AckTracker;
import dev.serai.engine.LogRecord;
import dev.serai.engine.LostRecords;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RangeReader;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the records that Kafka confirmed to this instance and then lost. {@link AckTracker} notices a partition that has become shorter.
 * Other producers may fill the lost offsets before it looks, so after each change of leader some confirmed records are also read back.
 * Kafka loses only the end of a log, and a change of leader interrupts the confirmations. It is therefore enough to read the last record
 * before each pause.
 *
 * <p>{@link #acknowledged} is thread-safe, and {@link #takeLosses} is for one thread at a time.
 */
final class KafkaLossDetector {
    /** {@code timestamp} is the record's own, and {@code receivedAt} is a {@link System#nanoTime}. */
    private record Ack(long offset, long timestamp, long receivedAt) {}

    private static final Logger LOG = LoggerFactory.getLogger(KafkaLossDetector.class);
    private static final long MIN_PAUSE_NANOS = Duration.ofMillis(50).toNanos();
    private static final int MAX_ACKS = 256;

    /** A record that is older than this may be absent because compaction has removed it. */
    private static final long MIN_COMPACTED_AGE_NANOS = Duration.ofMinutes(10).toNanos();

    private final KafkaTopics topics;
    private final RangeReader reader;
    private final AckTracker tracker = new AckTracker();
    private final Map<TopicPartition, PartitionAcks> partitions = new ConcurrentHashMap<>();

    KafkaLossDetector(KafkaTopics topics, RangeReader reader) {
        this.topics = topics;
        this.reader = reader;
    }

    void acknowledged(RecordMetadata record, long sentAt) {
        if (record.hasOffset()) {
            PartitionAcks acks = partitions.computeIfAbsent(
                    new TopicPartition(record.topic(), record.partition()), PartitionAcks::new);
            tracker.acknowledged(acks.name, record.offset(), sentAt);
            acks.add(new Ack(record.offset(), record.timestamp(), System.nanoTime()));
        }
    }

    /** Implements {@link Log#takeLosses}. */
    List<LostRecords> takeLosses() {
        Map<String, Position> lostFrom = new TreeMap<>();
        tracker.takeLosses(() -> checkNewLeaders(lostFrom))
                .forEach(loss -> lostFrom.merge(loss.partition(), loss.from(), Position::min));
        return lostFrom.entrySet().stream()
                .map(loss -> new LostRecords(loss.getKey(), loss.getValue()))
                .toList();
    }

    /**
     * Adds what new leaders lack to {@code lostFrom}, and returns the ends of their partitions. The end that an earlier leader reports proves
     * nothing, because that broker may not know that it has been replaced.
     */
    private Map<String, Position> checkNewLeaders(Map<String, Position> lostFrom) {
        Map<TopicPartition, List<Ack>> before = new HashMap<>();
        partitions.forEach((partition, acks) -> before.put(partition, acks.list()));
        Map<String, Position> ends = new HashMap<>();
        topics.histories(before.keySet()).forEach((partition, present) -> {
            PartitionAcks acks = requireNonNull(partitions.get(partition));
            List<Ack> confirmed = requireNonNull(before.get(partition));
            KafkaHistory checked = acks.checked;
            if (checked == null || !checked.topicId().equals(present.topicId()) || present.epoch() > checked.epoch()) {
                try {
                    reader.discardBuffers();
                    Set<Ack> lost = confirmed.stream()
                            .filter(ack -> isLost(acks.name, ack, present))
                            .collect(Collectors.toSet());
                    lost.forEach(ack -> lostFrom.merge(
                            acks.name, Position.of(Math.min(ack.offset(), present.end())), Position::min));
                    acks.remove(lost);
                } catch (RuntimeException e) {
                    LOG.debug("The records of {} will be read back at the next check", acks.name, e);
                    return;
                }
                acks.checked = present;
                ends.put(acks.name, Position.of(present.end()));
            }
            acks.remove(confirmed.subList(0, Math.max(0, confirmed.size() - 1)));
        });
        return ends;
    }

    private boolean isLost(String partition, Ack ack, KafkaHistory present) {
        if (ack.offset() >= present.end()) {
            return true;
        }
        try {
            List<LogRecord> found = reader.read(
                            partition, Position.of(ack.offset()), Position.of(ack.offset() + 1), 1, 1)
                    .records();
            return found.isEmpty()
                    ? System.nanoTime() - ack.receivedAt() < MIN_COMPACTED_AGE_NANOS
                    : found.get(0).storedAt() != ack.timestamp();
        } catch (PositionGoneException deletedByRetention) {
            return false;
        }
    }

    /** The last confirmation before each pause in one partition, and the latest confirmation. */
    private static final class PartitionAcks {
        final String name;

        /** The partition when its leader was last checked. */
        volatile @Nullable KafkaHistory checked;

        private final Deque<Ack> acks = new ArrayDeque<>();

        PartitionAcks(TopicPartition partition) {
            this.name = KafkaRecords.partitionName(partition);
        }

        synchronized void add(Ack ack) {
            Ack last = acks.peekLast();
            if (last != null && ack.receivedAt() - last.receivedAt() < MIN_PAUSE_NANOS) {
                if (ack.offset() < last.offset()) {
                    return;
                }
                acks.removeLast();
            } else if (acks.size() == MAX_ACKS) {
                acks.removeFirst();
            }
            acks.addLast(ack);
        }

        synchronized List<Ack> list() {
            return List.copyOf(acks);
        }

        synchronized void remove(Collection<Ack> done) {
            acks.removeAll(done);
        }
    }
}
