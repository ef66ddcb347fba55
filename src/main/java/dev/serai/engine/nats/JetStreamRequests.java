package dev.serai.engine.nats;

import io.nats.client.JetStreamStatusException;
import io.nats.client.Message;
import io.nats.client.api.ApiResponse;
import io.nats.client.impl.NatsMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Sends requests to the JetStream API that are safe to repeat. A cluster gives no answer to a request that arrives during an election,
 * or that it assigns to a failed server. So a request is repeated while its earlier copies stay open, and the first usable answer wins.
 */
final class JetStreamRequests {
    static final long MAX_REPEAT_NANOS = Duration.ofMillis(500).toNanos();

    private JetStreamRequests() {}

    static Message request(String operation, byte[] body) {
        return new NatsMessage("$JS.API." + operation, null, body);
    }

    /**
     * Returns the first answer that is usable or that is a definite error. It waits for at most {@link NatsConnection#TIMEOUT}.
     *
     * @param firstRepeatNanos the time until the first repeat. It doubles with each repeat, up to {@link #MAX_REPEAT_NANOS}
     */
    static <T extends ApiResponse<T>> T send(
            NatsConnection nats,
            String stream,
            Supplier<Message> request,
            Function<Message, T> parser,
            Predicate<T> usable,
            long firstRepeatNanos)
            throws IOException, InterruptedException, TimeoutException {
        BlockingQueue<CompletableFuture<Message>> completed = new LinkedBlockingQueue<>();
        long startedAt = System.nanoTime();
        long interval = Math.min(firstRepeatNanos, MAX_REPEAT_NANOS);
        do {
            CompletableFuture<Message> sent = nats.connection().request(request.get());
            sent.whenComplete((reply, failure) -> completed.add(sent));
            long repeatAt = System.nanoTime() + interval;
            interval = Math.min(2 * interval, MAX_REPEAT_NANOS);
            CompletableFuture<Message> next;
            while ((next = completed.poll(repeatAt - System.nanoTime(), TimeUnit.NANOSECONDS)) != null) {
                Optional<T> answer = reply(next)
                        .map(parser)
                        .filter(parsed -> parsed.hasError()
                                ? parsed.getApiErrorCode() != NatsConnection.NO_LEADER_CODE
                                : usable.test(parsed));
                if (answer.isPresent()) {
                    return answer.get();
                }
            }
            nats.health.failed(startedAt);
        } while (System.nanoTime() - startedAt < NatsConnection.TIMEOUT.toNanos());
        throw new TimeoutException("the stream " + stream + " has no leader that answers");
    }

    /** The result is empty if the request's connection has closed. */
    private static Optional<Message> reply(CompletableFuture<Message> completed) throws IOException {
        try {
            return Optional.of(completed.join());
        } catch (CancellationException | CompletionException e) {
            if (e.getCause() instanceof JetStreamStatusException) {
                throw new IOException("the server offers no JetStream", e);
            }
            return Optional.empty();
        }
    }
}
