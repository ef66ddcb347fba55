package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.LogRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads a partition with a consumer that is outside any consumer group. Its fetches have a short wait, because a long poll at the end of
 * a partition would delay the read after the next seek. Kafka 3.6 and 3.7 cancel a read from tiered storage when that wait ends, so a
 * reader that makes no progress changes to a long wait until its next seek.
 */
final class KafkaPartitionReader implements PartitionReader {
    private static final long MAX_STALL_NANOS = Duration.ofSeconds(1).toNanos();
    private static final Duration LONG_FETCH_WAIT = Duration.ofSeconds(5);

    private final PollSizeLimiter pollSizeLimiter = new PollSizeLimiter();
    private final KafkaClients clients;
    private Consumer<byte[], byte[]> consumer;
    private TopicPartition partition = new TopicPartition("", 0);
    private long offset;
    private long stalledNanos;
    private long connectedAt = System.nanoTime();
    private boolean hasLongWait;

    KafkaPartitionReader(KafkaClients clients) {
        this.clients = clients;
        this.consumer = clients.standaloneConsumer(pollSizeLimiter);
    }

    @Override
    public void seek(String name, Position from) {
        partition = KafkaRecords.parsePartition(name);
        offset = from.offset();
        assign(false);
    }

    @Override
    public RecordBatch next(Duration wait) {
        if (!hasLongWait && stalledNanos > MAX_STALL_NANOS) {
            assign(true);
        } else if (clients.brokers().hasOneLeftSince(connectedAt)) {
            assign(hasLongWait);
        }
        long startedAt = System.nanoTime();
        RecordBatch batch = poll(wait);
        stalledNanos = batch.next().offset() == offset ? stalledNanos + System.nanoTime() - startedAt : 0;
        offset = batch.next().offset();
        return batch;
    }

    @Override
    public void close() {
        consumer.close(Duration.ZERO);
    }

    private void assign(boolean longWait) {
        if (longWait != hasLongWait || clients.brokers().hasOneLeftSince(connectedAt)) {
            close();
            connectedAt = System.nanoTime();
            consumer = longWait
                    ? clients.standaloneConsumer(pollSizeLimiter, LONG_FETCH_WAIT)
                    : clients.standaloneConsumer(pollSizeLimiter);
            hasLongWait = longWait;
        }
        consumer.assign(List.of(partition));
        consumer.seek(partition, offset);
        stalledNanos = 0;
    }

    private RecordBatch poll(Duration wait) {
        try {
            List<LogRecord> records = pollSizeLimiter.poll(consumer, wait).records(partition).stream()
                    .map(KafkaRecords::toLogRecord)
                    .toList();
            return new RecordBatch(
                    KafkaRecords.partitionName(partition), records, Position.of(consumer.position(partition)));
        } catch (OffsetOutOfRangeException e) {
            long earliest =
                    requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
            throw e.offsetOutOfRangePartitions().getOrDefault(partition, earliest) < earliest
                    ? new PositionGoneException(Position.of(earliest))
                    : e;
        }
    }
}
