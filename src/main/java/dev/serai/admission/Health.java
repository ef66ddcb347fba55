package dev.serai.admission;

import dev.serai.concurrent.Threads;
import dev.serai.event.Excerpt;
import dev.serai.resource.Metadata;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.time.Clock;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.util.IOHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs health checks, and keeps the latest result of each. Thread-safe. */
public final class Health implements AutoCloseable {
    /** The outcome of a check, and when it ended. */
    public record Status(boolean healthy, Instant at) {}

    private static final Logger LOG = LoggerFactory.getLogger(Health.class);

    private final Clock clock;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("serai-health"));
    private final Map<Metadata, Status> statuses = new ConcurrentHashMap<>();
    private @Nullable HttpClient client;

    public Health(Clock clock) {
        this.clock = clock;
    }

    /** {@code owner} names the resource in the log. */
    public void watch(Metadata resource, String owner, HealthCheck check) {
        timer.execute(() -> run(resource, owner, check));
    }

    /** Empty until its first check has ended. */
    public Optional<Status> of(Metadata resource) {
        return Optional.ofNullable(statuses.get(resource));
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    /** The status is all that counts, so a body that never ends cannot hold the check up. */
    private void run(Metadata resource, String owner, HealthCheck check) {
        if (client == null) {
            client =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        }
        client.sendAsync(check.request(), HttpResponse.BodyHandlers.ofInputStream())
                .whenCompleteAsync(
                        (response, failure) -> {
                            if (response != null) {
                                IOHelper.close(response.body());
                            }
                            boolean healthy = response != null && response.statusCode() / 100 == 2;
                            Status before = statuses.put(resource, new Status(healthy, clock.instant()));
                            if (!healthy && (before == null || before.healthy())) {
                                LOG.warn(
                                        "The health check of {} fails: {}",
                                        owner,
                                        response != null
                                                ? "it answered " + response.statusCode()
                                                : Excerpt.of(failure));
                            } else if (healthy && before != null && !before.healthy()) {
                                LOG.info("The health check of {} passes again", owner);
                            }
                            timer.schedule(
                                    () -> run(resource, owner, check),
                                    check.interval().toMillis(),
                                    TimeUnit.MILLISECONDS);
                        },
                        timer);
    }
}
