package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Batch;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Reads ranges with a few consumers in no group. A read that goes on from an earlier one finds its records fetched. */
final class KafkaReaders implements AutoCloseable {
    private static final int MOST_READERS = 4;

    private final KafkaClients clients;

    /** The least recently used comes first. */
    private final Deque<Reader> idle = new ArrayDeque<>();

    private boolean closed;

    KafkaReaders(KafkaClients clients) {
        this.clients = clients;
    }

    Batch read(String name, Position from, Position until, int maxRecords, int maxBytes) {
        TopicPartition partition = KafkaRecords.partition(name);
        Reader reader = take(partition, from.offset());
        boolean sound = false;
        try {
            long limit = until.offset() + (until.index() > 0 ? 1 : 0);
            List<LogRecord> records = reader.read(partition, from.offset(), limit, maxRecords, maxBytes);
            sound = true;
            return new Batch(name, records, Position.of(reader.next).min(until));
        } finally {
            if (!(sound && keep(reader))) {
                reader.close();
            }
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        idle.forEach(Reader::close);
        idle.clear();
    }

    private synchronized Reader take(TopicPartition partition, long offset) {
        for (Reader reader : idle) {
            if (partition.equals(reader.partition) && reader.next == offset) {
                idle.remove(reader);
                return reader;
            }
        }
        return idle.size() < MOST_READERS ? new Reader(clients.reader()) : idle.removeFirst();
    }

    private synchronized boolean keep(Reader reader) {
        return !closed && idle.size() < MOST_READERS && idle.add(reader);
    }

    private static final class Reader {
        private final Consumer<byte[], byte[]> consumer;
        private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();
        private @Nullable TopicPartition partition;
        private long next;

        Reader(Consumer<byte[], byte[]> consumer) {
            this.consumer = consumer;
        }

        List<LogRecord> read(TopicPartition wanted, long from, long limit, int maxRecords, int maxBytes) {
            if (!wanted.equals(partition) || next != from) {
                partition = wanted;
                fetched.clear();
                consumer.assign(List.of(wanted));
                consumer.seek(wanted, from);
            }
            fetch(wanted, from, limit);
            List<LogRecord> records = new ArrayList<>();
            long bytes = 0;
            while (!fetched.isEmpty()
                    && fetched.getFirst().offset() < limit
                    && records.size() < maxRecords
                    && bytes < maxBytes) {
                LogRecord record = KafkaRecords.read(fetched.removeFirst());
                records.add(record);
                bytes += record.raw().size();
            }
            next = fetched.isEmpty()
                    ? consumer.position(wanted)
                    : fetched.getFirst().offset();
            return records;
        }

        private void fetch(TopicPartition wanted, long from, long limit) {
            long deadline = System.nanoTime() + KafkaClients.TIMEOUT.toNanos();
            try {
                while (fetched.isEmpty() && from < limit && consumer.position(wanted) <= from) {
                    if (System.nanoTime() - deadline > 0) {
                        throw new TimeoutException("no records came from " + wanted + " at offset " + from);
                    }
                    fetched.addAll(consumer.poll(Duration.ofMillis(100)).records(wanted));
                }
            } catch (OffsetOutOfRangeException e) {
                long earliest = requireNonNull(
                        consumer.beginningOffsets(List.of(wanted)).get(wanted));
                throw from < earliest ? new PositionGoneException(Position.of(earliest)) : e;
            }
        }

        void close() {
            consumer.close(Duration.ZERO);
        }
    }
}
