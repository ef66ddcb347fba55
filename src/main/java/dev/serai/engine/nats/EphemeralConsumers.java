package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.Message;
import io.nats.client.NUID;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ConsumerCreateRequest;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.DeliverPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates and deletes the consumers that read a stream. The server also deletes them once they are inactive. Thread-safe. */
final class EphemeralConsumers {
    private static final long MIN_REPEAT_NANOS = Duration.ofMillis(25).toNanos();

    private final NatsConnection nats;

    /** A few times as long as the last creation took. Catch-up creates consumers often, and must not wait long for each. */
    private volatile long repeatNanos = JetStreamRequests.MAX_REPEAT_NANOS;

    EphemeralConsumers(NatsConnection nats) {
        this.nats = nats;
    }

    /** Asks the server to delete a consumer. It does not wait for the reply, because an inactive consumer expires anyway. */
    static void delete(Connection connection, String stream, String consumer) {
        connection.request("$JS.API.CONSUMER.DELETE." + stream + "." + consumer, null);
    }

    /**
     * A cluster places a consumer on a random replica, which may be down. So each repeated request names another consumer, and all but
     * the first to answer are deleted.
     */
    ConsumerInfo create(String stream, long from, @Nullable String filter)
            throws IOException, JetStreamApiException, InterruptedException, TimeoutException {
        Map<String, Long> requestedAt = new HashMap<>();
        Supplier<Message> request = () -> {
            String name = NUID.nextGlobal();
            requestedAt.put(name, System.nanoTime());
            return request(stream, name, from, filter);
        };
        try {
            ConsumerInfo created = JetStreamRequests.send(
                            nats, stream, request, ConsumerInfo::new, any -> true, repeatNanos)
                    .throwOnHasError();
            repeatNanos = Math.max(
                    MIN_REPEAT_NANOS, 4 * (System.nanoTime() - requireNonNull(requestedAt.remove(created.getName()))));
            return created;
        } finally {
            for (String unused : requestedAt.keySet()) {
                delete(nats.connection(), stream, unused);
            }
        }
    }

    private static Message request(String stream, String name, long from, @Nullable String filter) {
        ConsumerConfiguration consumer = ConsumerConfiguration.builder()
                .name(name)
                .deliverPolicy(DeliverPolicy.ByStartSequence)
                .startSequence(from)
                .filterSubject(filter)
                .ackPolicy(AckPolicy.None)
                .memStorage(true)
                .numReplicas(1)
                .inactiveThreshold(Duration.ofSeconds(30))
                .build();
        return JetStreamRequests.request(
                "CONSUMER.CREATE." + stream + "." + name + (filter == null || filter.equals(">") ? "" : "." + filter),
                new ConsumerCreateRequest(stream, consumer).serialize());
    }
}
