package dev.serai.engine.kafka;

import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** A member of the bus's consumer group. The group assigns the partitions, and its committed offsets only show lag and renew the lease. */
final class KafkaLogConsumer implements LogConsumer, ConsumerRebalanceListener {

    /** The time that the client gets to find the new leaders and the new coordinator by itself, after a broker has left the cluster. */
    private static final long FAILOVER_GRACE_NANOS = Duration.ofSeconds(5).toNanos();

    private final KafkaBrokers brokers;
    private final PollSizeLimiter pollSizeLimiter = new PollSizeLimiter();
    private final Consumer<byte[], byte[]> consumer;
    private final RebalanceListener listener;
    private final KafkaLease lease;
    private final KafkaHistoryTracker histories;

    /** The open partitions, each with the offset at which its last batch ended. */
    private final Map<TopicPartition, Long> nextOffsets = new HashMap<>();

    /** The consumer is known to depend on no broker that left before this {@link System#nanoTime}. */
    private long independentAt = System.nanoTime();

    KafkaLogConsumer(
            KafkaClients clients, KafkaTopics topics, String group, KafkaAddress address, RebalanceListener listener) {
        this.consumer = clients.groupConsumer(group, pollSizeLimiter);
        this.brokers = clients.brokers();
        this.listener = listener;
        this.histories = new KafkaHistoryTracker(topics);
        this.lease = new KafkaLease(consumer, clients.sessionTimeout());
        if (address.pattern() != null) {
            consumer.subscribe(address.pattern(), this);
        } else {
            consumer.subscribe(address.topics(), this);
        }
    }

    @Override
    public void open(String name, Position from) {
        TopicPartition partition = KafkaRecords.parsePartition(name);
        consumer.seek(partition, from.offset());
        consumer.resume(List.of(partition));
        nextOffsets.put(partition, from.offset());
    }

    @Override
    public void open(String name, Position from, String history) {
        open(name, from);
        TopicPartition partition = KafkaRecords.parsePartition(name);
        KafkaHistory known = KafkaHistory.parse(history);
        histories.track(partition, known);
        if (known.epoch() != KafkaHistory.NO_EPOCH) {
            // With an epoch, the client detects a truncation even before it has fetched a record.
            consumer.seek(partition, new OffsetAndMetadata(from.offset(), Optional.of(known.epoch()), ""));
        }
    }

    @Override
    public List<RecordBatch> poll(Duration wait) {
        checkFailover();
        histories.checkTopicIds();
        lease.renewIfDue();
        ConsumerRecords<byte[], byte[]> polled = pollSizeLimiter.poll(consumer, wait);
        List<RecordBatch> batches = new ArrayList<>();
        for (Map.Entry<TopicPartition, Long> partition : nextOffsets.entrySet()) {
            List<ConsumerRecord<byte[], byte[]>> fetched = polled.records(partition.getKey());
            long fetchedEnd = fetched.isEmpty()
                    ? partition.getValue()
                    : fetched.get(fetched.size() - 1).offset() + 1;
            long next = position(partition.getKey(), fetchedEnd);
            if (next < fetchedEnd) {
                throw new IllegalStateException(
                        partition.getKey() + " was truncated from offset " + fetchedEnd + " to " + next);
            }
            if (next > partition.getValue()) {
                List<LogRecord> records = new ArrayList<>(fetched.size());
                fetched.forEach(record -> records.add(KafkaRecords.toLogRecord(record)));
                batches.add(new RecordBatch(
                        KafkaRecords.partitionName(partition.getKey()),
                        records,
                        Position.of(next),
                        histories.advance(partition.getKey(), fetched)));
                partition.setValue(next);
            }
        }
        return batches;
    }

    @Override
    public void keepAlive() {
        checkFailover();
        lease.renewIfDue();
        consumer.pause(nextOffsets.keySet());
        consumer.poll(Duration.ZERO);
        consumer.resume(nextOffsets.keySet());
    }

    @Override
    public void publishProgress(Map<String, Position> settled) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        settled.forEach((name, position) ->
                offsets.put(KafkaRecords.parsePartition(name), new OffsetAndMetadata(position.offset())));
        lease.commit(offsets);
    }

    @Override
    public boolean isLeaseValid(long nanoTime) {
        return lease.isValid(nanoTime);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        lease.confirm(System.nanoTime());
        if (!partitions.isEmpty()) {
            consumer.pause(partitions);
            // The next poll would fail on a partition without a position. The real position is set by open().
            partitions.forEach(partition -> consumer.seek(partition, 0));
            listener.assigned(partitionNames(partitions));
        }
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        partitions.forEach(nextOffsets::remove);
        partitions.forEach(histories::forget);
        listener.revoked(partitionNames(partitions), true);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        partitions.forEach(nextOffsets::remove);
        partitions.forEach(histories::forget);
        listener.revoked(partitionNames(partitions), false);
    }

    @Override
    public void close() {
        consumer.close(Log.TIMEOUT.dividedBy(2));
    }

    /** Throws if the consumer may still depend on a broker that has {@linkplain KafkaBrokers left the cluster}, so that it is replaced. */
    private void checkFailover() {
        long departureAt = brokers.lastDepartureAt();
        if (departureAt - independentAt <= 0 || System.nanoTime() - departureAt < FAILOVER_GRACE_NANOS) {
            return;
        }
        if (!lease.isConfirmedSince(departureAt) || !knowsPresentLeaders()) {
            throw new IllegalStateException("a broker has left the Kafka cluster, so the consumer connects anew");
        }
        independentAt = departureAt;
    }

    private boolean knowsPresentLeaders() {
        try {
            return consumer.assignment().stream()
                    .map(TopicPartition::topic)
                    .distinct()
                    .flatMap(topic -> consumer.partitionsFor(topic, Duration.ZERO).stream())
                    .allMatch(partition -> partition.leader() == null || brokers.isMember(partition.leader()));
        } catch (TimeoutException noMetadata) {
            return false;
        }
    }

    /**
     * Returns the consumer's position, which also passes transaction markers and aborted records. Returns {@code fallback}
     * if the position is unknown, as it is while a leader changes.
     */
    private long position(TopicPartition partition, long fallback) {
        try {
            return consumer.position(partition, Duration.ZERO);
        } catch (TimeoutException e) {
            return fallback;
        }
    }

    private static Set<String> partitionNames(Collection<TopicPartition> partitions) {
        return partitions.stream().map(KafkaRecords::partitionName).collect(Collectors.toSet());
    }
}
