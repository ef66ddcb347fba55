package dev.serai.engine.kafka;

import dev.serai.concurrent.Batcher;
import dev.serai.engine.AppendException;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/** Events that wait to be written. The producer blocks while it has no metadata or no memory, so they wait in a queue. */
record KafkaAppend(List<Event> events, CompletableFuture<Void> done, long queuedAt) {

    static CompletableFuture<Void> queue(List<Event> events, Batcher<KafkaAppend> queue) {
        KafkaAppend append = new KafkaAppend(events, new CompletableFuture<>(), System.nanoTime());
        if (!queue.offer(append)) {
            append.refuse("the bus is stopping");
        }
        return append.done();
    }

    /** Fails it if it has waited too long, so that an outage costs the queue one time-out and not one each. */
    boolean expire() {
        boolean late = System.nanoTime() - queuedAt > KafkaClients.TIMEOUT.toNanos() / 2;
        if (late) {
            refuse("Kafka is not taking records");
        }
        return late;
    }

    static AppendException explain(Exception failure, AppendException.Kind otherwise) {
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

    private void refuse(String why) {
        done.completeExceptionally(new AppendException(AppendException.Kind.UNAVAILABLE, why, null));
    }
}
