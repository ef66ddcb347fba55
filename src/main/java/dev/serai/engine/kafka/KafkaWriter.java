package dev.serai.engine.kafka;

import dev.serai.concurrent.Threads;
import dev.serai.engine.AppendException;
import dev.serai.engine.Appender;
import dev.serai.engine.Log;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import dev.serai.engine.RecordWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Metric;
import org.jspecify.annotations.Nullable;

/**
 * Writes single records by group commit: all waiting records go out as one request, and the next group forms while Kafka
 * stores that request. One request costs the broker and the client as much as forty records. Without the flush, the producer
 * would either send only a few records at a time or make every record linger.
 */
final class KafkaWriter implements RecordWriter {
    /** The next group starts after this time even if the flush is unfinished, so a slow broker delays only its own records. */
    private static final long MAX_FLUSH_WAIT_NANOS = Duration.ofMillis(2).toNanos();

    private final KafkaBrokers brokers;
    private final KafkaWritableTopics topics;
    private final ObjLongConsumer<RecordMetadata> onAcknowledged;
    private final ExecutorService flusher = Threads.boundedPool("serai-flush-Kafka", 1);
    private final Appender appender = new Appender("Kafka", this::write);
    private final LazyProducer producer;
    private @Nullable Metric connectionCount;
    private volatile boolean sendFailed;
    private Future<?> flush = CompletableFuture.completedFuture(null);

    /** {@code onAcknowledged} gets each stored record, and the {@link System#nanoTime} at which it was sent. */
    KafkaWriter(KafkaClients clients, ObjLongConsumer<RecordMetadata> onAcknowledged) {
        this.producer = new LazyProducer(clients, null, created -> connectionCount = connectionCountOf(created));
        this.brokers = clients.brokers();
        this.topics = new KafkaWritableTopics(clients);
        this.onAcknowledged = onAcknowledged;
    }

    @Override
    public CompletableFuture<Void> append(Supplier<OutgoingRecord> encoder) {
        return appender.append(() -> List.of(encoder.get()));
    }

    @Override
    public void close() {
        appender.close();
        producer.close(Log.TIMEOUT);
        flusher.shutdownNow();
    }

    private void write(List<PendingAppend> group) {
        producer.closeIfBrokerLeft();
        if (sendFailed || connectionCount == null || ((Number) connectionCount.metricValue()).intValue() == 0) {
            // Check the connection first. Once the producer has a record, a failure no longer proves that the record
            // was not stored.
            ping();
            sendFailed = false;
        }
        long sentAt = System.nanoTime();
        for (PendingAppend append : group) {
            if (topics.admit(append)) {
                send(append, sentAt);
            }
        }
        // While a flush is in progress, the producer sends without lingering, so no second flush is needed.
        if (producer.isOpen() && flush.isDone()) {
            flush = flusher.submit(producer.get()::flush);
            try {
                flush.get(MAX_FLUSH_WAIT_NANOS, TimeUnit.NANOSECONDS);
            } catch (TimeoutException | ExecutionException e) {
                // Each record's callback reports its outcome.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void ping() {
        try {
            brokers.fetchMembers();
        } catch (RuntimeException e) {
            throw AppendException.unreachable("Kafka", e);
        }
    }

    private void send(PendingAppend append, long sentAt) {
        String topic = append.record().topic();
        try {
            producer.get().send(KafkaRecords.toProducerRecord(append.record()), (metadata, failure) -> {
                if (failure == null) {
                    onAcknowledged.accept(metadata, sentAt);
                    append.succeed();
                } else {
                    sendFailed = true;
                    topics.invalidate(topic);
                    append.fail(KafkaRecords.toAppendException(failure, AppendException.Kind.UNKNOWN));
                }
            });
        } catch (RuntimeException e) {
            append.fail(KafkaRecords.toAppendException(e, AppendException.Kind.UNAVAILABLE));
            // An exception that send() throws, unlike one that it passes to the callback, leaves the producer unusable.
            producer.close(Duration.ZERO);
        }
    }

    private static @Nullable Metric connectionCountOf(Producer<?, ?> producer) {
        return producer.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals("connection-count"))
                .findFirst()
                .orElse(null);
    }
}
