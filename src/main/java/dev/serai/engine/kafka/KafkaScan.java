package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Batch;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.Scan;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** Reads a partition with a consumer in no group. */
final class KafkaScan implements Scan {
    private final Ration ration = new Ration();
    private final Consumer<byte[], byte[]> consumer;
    private TopicPartition partition = new TopicPartition("", 0);

    KafkaScan(KafkaClients clients) {
        this.consumer = clients.reader(ration);
    }

    @Override
    public void seek(String name, Position from) {
        partition = KafkaRecords.partition(name);
        consumer.assign(List.of(partition));
        consumer.seek(partition, from.offset());
    }

    @Override
    public Batch next(Duration wait) {
        try {
            List<LogRecord> records = ration.poll(consumer, wait).records(partition).stream()
                    .map(KafkaRecords::read)
                    .toList();
            return new Batch(KafkaRecords.name(partition), records, Position.of(consumer.position(partition)));
        } catch (OffsetOutOfRangeException e) {
            long earliest =
                    requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
            throw e.offsetOutOfRangePartitions().getOrDefault(partition, earliest) < earliest
                    ? new PositionGoneException(Position.of(earliest))
                    : e;
        }
    }

    @Override
    public void close() {
        consumer.close(Duration.ZERO);
    }
}
