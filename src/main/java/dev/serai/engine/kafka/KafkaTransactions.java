package dev.serai.engine.kafka;

import dev.serai.concurrent.Batcher;
import dev.serai.engine.AppendException;
import dev.serai.event.Event;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Writes batches atomically, as many to a transaction as are waiting. */
final class KafkaTransactions implements AutoCloseable {
    private final KafkaClients clients;
    private final Function<Event, ProducerRecord<byte[], byte[]>> records;
    private final String id;
    private final Batcher<KafkaAppend> queue;
    private @Nullable Producer<byte[], byte[]> producer;

    KafkaTransactions(KafkaClients clients, String group, Function<Event, ProducerRecord<byte[], byte[]>> records) {
        this.clients = clients;
        this.records = records;
        id = group + "." + UUID.randomUUID();
        queue = new Batcher<>("serai-transact-" + group, this::write);
    }

    CompletableFuture<Void> append(List<Event> batch) {
        return KafkaAppend.queue(batch, queue);
    }

    @Override
    public void close() {
        queue.close();
        if (producer != null) {
            producer.close(KafkaClients.TIMEOUT);
        }
    }

    private void write(List<KafkaAppend> waiting) {
        List<KafkaAppend> group =
                waiting.stream().filter(append -> !append.expire()).toList();
        if (group.isEmpty()) {
            return;
        }
        AppendException.Kind ifItFails = AppendException.Kind.UNAVAILABLE;
        try {
            Producer<byte[], byte[]> open = begin();
            send(open, group);
            ifItFails = AppendException.Kind.UNKNOWN;
            open.commitTransaction();
            group.forEach(append -> append.done().complete(null));
        } catch (RuntimeException | ExecutionException | InterruptedException e) {
            AppendException failure = KafkaAppend.explain(e, ifItFails);
            abort();
            if (failure.kind() != ifItFails && group.size() > 1) {
                // One batch is at fault, and the others must not share its answer.
                group.forEach(append -> write(List.of(append)));
            } else {
                group.forEach(append -> append.done().completeExceptionally(failure));
            }
        }
    }

    private Producer<byte[], byte[]> begin() {
        if (producer == null) {
            producer = clients.producer(id);
            producer.initTransactions();
        }
        producer.beginTransaction();
        return producer;
    }

    private void send(Producer<byte[], byte[]> open, List<KafkaAppend> group)
            throws ExecutionException, InterruptedException {
        for (KafkaAppend append : group) {
            for (Event event : append.events()) {
                Future<?> sent = open.send(records.apply(event));
                if (sent.isDone()) {
                    // Without metadata each send would wait out its own time-out.
                    sent.get();
                }
            }
        }
    }

    /** Where the abort fails too, the next producer with this id ends the transaction, or its time-out does. */
    private void abort() {
        Producer<byte[], byte[]> failed = producer;
        if (failed == null) {
            return;
        }
        try {
            failed.abortTransaction();
        } catch (RuntimeException e) {
            failed.close(Duration.ZERO);
            producer = null;
        }
    }
}
