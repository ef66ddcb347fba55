package dev.serai.engine.kafka;

import dev.serai.concurrent.Batcher;
import dev.serai.concurrent.Threads;
import dev.serai.engine.AppendException;
import dev.serai.event.Event;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Writes single events as a group commit: all that wait go out as one request, and the next group forms while Kafka
 * stores it. A request costs the broker and the client as much as forty records do, and left to itself the producer
 * either sends a few records at a time or makes every one of them linger.
 */
final class KafkaAppender implements AutoCloseable {
    /** After this the next group goes ahead, so that a distant or stalled broker holds up only its own records. */
    private static final long PATIENCE_NANOS = Duration.ofMillis(2).toNanos();

    private final KafkaClients clients;
    private final Function<Event, ProducerRecord<byte[], byte[]>> records;
    private final ExecutorService flusher;
    private final Batcher<KafkaAppend> queue;
    private @Nullable Producer<byte[], byte[]> producer;
    private Future<?> flush = CompletableFuture.completedFuture(null);

    KafkaAppender(KafkaClients clients, String group, Function<Event, ProducerRecord<byte[], byte[]>> records) {
        this.clients = clients;
        this.records = records;
        flusher = Threads.pool("serai-flush-" + group, 1);
        queue = new Batcher<>("serai-append-" + group, this::write);
    }

    CompletableFuture<Void> append(List<Event> single) {
        return KafkaAppend.queue(single, queue);
    }

    @Override
    public void close() {
        queue.close();
        if (producer != null) {
            producer.close(KafkaClients.TIMEOUT);
        }
        flusher.shutdownNow();
    }

    private void write(List<KafkaAppend> group) {
        group.forEach(this::send);
        // While a flush is under way the producer sends without lingering anyway.
        if (producer != null && flush.isDone()) {
            flush = flusher.submit(producer::flush);
            try {
                flush.get(PATIENCE_NANOS, TimeUnit.NANOSECONDS);
            } catch (TimeoutException | ExecutionException e) {
                // Each record's callback tells how it ended.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void send(KafkaAppend append) {
        if (append.expire()) {
            return;
        }
        try {
            if (producer == null) {
                producer = clients.producer(null);
            }
            producer.send(records.apply(append.events().get(0)), (stored, failure) -> {
                if (failure == null) {
                    append.done().complete(null);
                } else {
                    append.done().completeExceptionally(KafkaAppend.explain(failure, AppendException.Kind.UNKNOWN));
                }
            });
        } catch (RuntimeException e) {
            append.done().completeExceptionally(KafkaAppend.explain(e, AppendException.Kind.UNAVAILABLE));
            // What send() throws, as against what it reports, leaves the producer unusable.
            if (producer != null) {
                producer.close(Duration.ZERO);
                producer = null;
            }
        }
    }
}
