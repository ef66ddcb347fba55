package dev.serai.engine.kafka;

import dev.serai.engine.AppendException;
import dev.serai.engine.Appender;
import dev.serai.engine.Log;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Writes batches of events atomically. All the batches that are waiting share one transaction. */
final class KafkaTransactions implements AutoCloseable {

    private final KafkaWritableTopics topics;
    private final ObjLongConsumer<RecordMetadata> onAcknowledged;
    private final Appender appender = new Appender("Kafka", this::write);
    private final LazyProducer producer;

    /** {@code onAcknowledged} gets each committed record, and the {@link System#nanoTime} at which it was sent. */
    KafkaTransactions(KafkaClients clients, String group, ObjLongConsumer<RecordMetadata> onAcknowledged) {
        this.topics = new KafkaWritableTopics(clients);
        this.onAcknowledged = onAcknowledged;
        this.producer = new LazyProducer(clients, group + "." + UUID.randomUUID(), Producer::initTransactions);
    }

    CompletableFuture<Void> append(Supplier<List<OutgoingRecord>> encoder) {
        return appender.append(encoder);
    }

    @Override
    public void close() {
        appender.close();
        producer.close(Log.TIMEOUT);
    }

    private void write(List<PendingAppend> group) {
        List<PendingAppend> admitted = group.stream().filter(topics::admit).toList();
        if (!admitted.isEmpty()) {
            commit(admitted);
        }
    }

    private void commit(List<PendingAppend> group) {
        AppendException.Kind failureKind = AppendException.Kind.UNAVAILABLE;
        try {
            producer.closeIfBrokerLeft();
            producer.get().beginTransaction();
            long sentAt = System.nanoTime();
            List<Future<RecordMetadata>> sent = send(group);
            failureKind = AppendException.Kind.UNKNOWN;
            producer.get().commitTransaction();
            for (Future<RecordMetadata> record : sent) {
                onAcknowledged.accept(record.get(), sentAt);
            }
            group.forEach(PendingAppend::succeed);
        } catch (RuntimeException | ExecutionException | InterruptedException e) {
            AppendException failure = KafkaRecords.toAppendException(e, failureKind);
            records(group).forEach(record -> topics.invalidate(record.topic()));
            abort();
            if (failure.kind() != failureKind && group.size() > 1) {
                // Kafka refused one of the batches. Each batch is retried alone, so that the others do not fail with
                // it.
                group.forEach(append -> commit(List.of(append)));
            } else {
                group.forEach(append -> append.fail(failure));
            }
        }
    }

    private static Stream<OutgoingRecord> records(List<PendingAppend> group) {
        return group.stream().flatMap(append -> append.records().stream());
    }

    private List<Future<RecordMetadata>> send(List<PendingAppend> group)
            throws ExecutionException, InterruptedException {
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        for (PendingAppend append : group) {
            for (OutgoingRecord record : append.records()) {
                sent.add(producer.sendOrFailFast(KafkaRecords.toProducerRecord(record)));
            }
        }
        return sent;
    }

    /** If the abort fails too, the transaction ends at its time-out or when the next producer with this id starts. */
    private void abort() {
        if (!producer.isOpen()) {
            return;
        }
        try {
            producer.get().abortTransaction();
        } catch (RuntimeException e) {
            producer.close(Duration.ZERO);
        }
    }
}
