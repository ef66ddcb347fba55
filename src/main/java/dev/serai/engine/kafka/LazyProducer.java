package dev.serai.engine.kafka;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** A Kafka producer that is created on first use, and created again after it has been closed. Not thread-safe. */
final class LazyProducer {
    /** The time that the records in flight get when a producer is replaced. Records for healthy brokers need far less. */
    private static final Duration REPLACEMENT_GRACE = Duration.ofSeconds(2);

    private final KafkaClients clients;
    private final @Nullable String transactionalId;
    private final Consumer<Producer<byte[], byte[]>> onCreated;
    private @Nullable Producer<byte[], byte[]> producer;
    private long createdAt;

    LazyProducer(KafkaClients clients, @Nullable String transactionalId, Consumer<Producer<byte[], byte[]>> onCreated) {
        this.clients = clients;
        this.transactionalId = transactionalId;
        this.onCreated = onCreated;
    }

    Producer<byte[], byte[]> get() {
        if (producer == null) {
            createdAt = System.nanoTime();
            producer = clients.producer(transactionalId);
            onCreated.accept(producer);
        }
        return producer;
    }

    boolean isOpen() {
        return producer != null;
    }

    /**
     * Sends a record, and throws if the send has already failed. Without the topic's metadata, each further send would block
     * until its own time-out.
     */
    Future<RecordMetadata> sendOrFailFast(ProducerRecord<byte[], byte[]> record)
            throws ExecutionException, InterruptedException {
        Future<RecordMetadata> result = get().send(record);
        if (result.isDone()) {
            result.get();
        }
        return result;
    }

    /** Closes a producer that may depend on a broker which has {@linkplain KafkaBrokers left the cluster}. */
    void closeIfBrokerLeft() {
        if (clients.brokers().hasOneLeftSince(createdAt)) {
            close(REPLACEMENT_GRACE);
        }
    }

    /** Closes the current producer, if there is one. It waits for at most {@code timeout} for the records in flight. */
    void close(Duration timeout) {
        if (producer != null) {
            producer.close(timeout);
            producer = null;
        }
    }
}
