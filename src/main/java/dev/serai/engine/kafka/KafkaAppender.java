package dev.serai.engine.kafka;

import dev.serai.concurrent.Batcher;
import dev.serai.engine.AppendException;
import dev.serai.event.Excerpt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Sends records from threads of its own, because the producer blocks while it has no metadata or no memory. Single
 * records go through an idempotent producer. Batches go through a transactional one, as many to a transaction as wait.
 */
final class KafkaAppender implements AutoCloseable {
    private record Append(List<ProducerRecord<byte[], byte[]>> records, CompletableFuture<Void> done, long queuedAt) {
        /** Fails an append that has waited too long, so that an outage costs a queue one time-out and not one each. */
        boolean expire() {
            return System.nanoTime() - queuedAt > KafkaClients.TIMEOUT.toNanos() / 2
                    && done.completeExceptionally(unavailable("Kafka is not taking records"));
        }
    }

    private final KafkaClients clients;
    private final String transactionalId;
    private final Batcher<Append> singles;
    private final Batcher<Append> batches;
    private @Nullable Producer<byte[], byte[]> plain;
    private @Nullable Producer<byte[], byte[]> transactional;

    KafkaAppender(KafkaClients clients, String group) {
        this.clients = clients;
        this.transactionalId = group + "." + UUID.randomUUID();
        singles = new Batcher<>("serai-append-" + group, appends -> appends.forEach(this::send));
        batches = new Batcher<>("serai-transact-" + group, this::transact);
    }

    CompletableFuture<Void> append(List<ProducerRecord<byte[], byte[]>> records) {
        Append append = new Append(records, new CompletableFuture<>(), System.nanoTime());
        if (!(records.size() == 1 ? singles : batches).offer(append)) {
            append.done().completeExceptionally(unavailable("the bus is stopping"));
        }
        return append.done();
    }

    @Override
    public void close() {
        singles.close();
        batches.close();
        Stream.of(plain, transactional)
                .filter(Objects::nonNull)
                .forEach(producer -> producer.close(KafkaClients.TIMEOUT));
    }

    private void send(Append append) {
        if (append.expire()) {
            return;
        }
        try {
            if (plain == null) {
                plain = clients.producer(null);
            }
            plain.send(append.records().get(0), (stored, failure) -> {
                if (failure == null) {
                    append.done().complete(null);
                } else {
                    append.done().completeExceptionally(explain(failure, AppendException.Kind.UNKNOWN));
                }
            });
        } catch (RuntimeException e) {
            append.done().completeExceptionally(explain(e, AppendException.Kind.UNAVAILABLE));
            plain = discard(plain);
        }
    }

    private void transact(List<Append> waiting) {
        List<Append> group = waiting.stream().filter(append -> !append.expire()).toList();
        if (group.isEmpty()) {
            return;
        }
        boolean committing = false;
        try {
            Producer<byte[], byte[]> producer = transactional();
            producer.beginTransaction();
            List<java.util.concurrent.Future<?>> sent = new ArrayList<>();
            for (Append append : group) {
                for (ProducerRecord<byte[], byte[]> record : append.records()) {
                    sent.add(producer.send(record));
                    if (sent.get(sent.size() - 1).isDone()) {
                        sent.get(sent.size() - 1).get();
                    }
                }
            }
            committing = true;
            producer.commitTransaction();
            group.forEach(append -> append.done().complete(null));
        } catch (RuntimeException | ExecutionException | InterruptedException e) {
            AppendException failure =
                    explain(e, committing ? AppendException.Kind.UNKNOWN : AppendException.Kind.UNAVAILABLE);
            boolean ownFault =
                    failure.kind() == AppendException.Kind.TOO_LARGE || failure.kind() == AppendException.Kind.REFUSED;
            abort();
            if (ownFault && group.size() > 1) {
                group.forEach(append -> transact(List.of(append)));
            } else {
                group.forEach(append -> append.done().completeExceptionally(failure));
            }
        }
    }

    private Producer<byte[], byte[]> transactional() {
        if (transactional == null) {
            transactional = clients.producer(transactionalId);
            transactional.initTransactions();
        }
        return transactional;
    }

    /** Where the abort fails too, the next producer with this id ends the transaction, or its time-out does. */
    private void abort() {
        try {
            if (transactional != null) {
                transactional.abortTransaction();
            }
        } catch (RuntimeException e) {
            transactional = discard(transactional);
        }
    }

    private static @Nullable Producer<byte[], byte[]> discard(@Nullable Producer<byte[], byte[]> broken) {
        if (broken != null) {
            broken.close(Duration.ZERO);
        }
        return null;
    }

    private static AppendException unavailable(String why) {
        return new AppendException(AppendException.Kind.UNAVAILABLE, why, null);
    }

    private static AppendException explain(Exception failure, AppendException.Kind otherwise) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof RecordTooLargeException || cause instanceof RecordBatchTooLargeException) {
                return new AppendException(
                        AppendException.Kind.TOO_LARGE,
                        "the event is larger than its Kafka topic takes (max.message.bytes)",
                        failure);
            }
            if (cause instanceof InvalidRecordException) {
                return new AppendException(
                        AppendException.Kind.REFUSED, "Kafka refused it: " + Excerpt.of(cause), failure);
            }
        }
        return new AppendException(otherwise, "Kafka did not confirm it: " + Excerpt.of(failure), failure);
    }
}
