package dev.serai.chaos;

import static org.awaitility.Awaitility.await;

import dev.serai.testing.Events;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Publishers in two namespaces, each with its own keys. No publisher sends an event twice, so every repeat comes from the bus. */
final class Producers implements AutoCloseable {
    private static final int PRODUCERS = 8;
    private static final int MAX_BATCH_SIZE = 60;
    private static final int PROBE_KEYS = 24;

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<CompletableFuture<Void>> running;
    private final History history;
    private final List<URI> instances;
    private final long nanosPerEvent;

    /** The producers pause at this backlog, so that the time to recover from a fault does not include draining what earlier faults have left. */
    private final int maxBacklog;

    private volatile boolean stopping;

    Producers(History history, List<URI> instances, int eventsPerSecond, Random seeds) {
        this.history = history;
        this.instances = instances;
        this.maxBacklog = 4 * eventsPerSecond;
        this.nanosPerEvent = 1_000_000_000L * PRODUCERS / eventsPerSecond;
        running = IntStream.range(0, PRODUCERS)
                .mapToObj(n -> {
                    Random random = new Random(seeds.nextLong());
                    return CompletableFuture.runAsync(() -> produce(n, random), threads);
                })
                .toList();
    }

    /** Stops publishing, and waits for the requests in flight. */
    @Override
    public void close() {
        stopping = true;
        running.forEach(CompletableFuture::join);
        threads.shutdown();
    }

    /** Waits until the producers have had some hundred more events acknowledged, or until the time is up. */
    void awaitAcknowledgements(Duration timeout) {
        int before = history.acknowledged();
        long deadline = System.nanoTime() + timeout.toNanos();
        await().until(() -> history.acknowledged() > before + 300 || System.nanoTime() - deadline > 0);
    }

    /** Publishes through each instance under keys that cover all partitions, and returns whether every key's event arrived in time. */
    boolean probe(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        return IntStream.range(0, PROBE_KEYS)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> probe("probe-" + n, instances.get(n % instances.size()), deadline), threads))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .reduce(true, Boolean::logicalAnd);
    }

    private boolean probe(String key, URI instance, long deadline) {
        History.Request request = null;
        while (System.nanoTime() - deadline < 0) {
            if (request == null || request.outcome != History.Outcome.ACKNOWLEDGED) {
                request = history.begin(Resources.MAIN_NAMESPACE, key, 1);
                history.end(request, send(request, instance));
            }
            if (request.outcome == History.Outcome.ACKNOWLEDGED && history.wasDelivered(Resources.ALL, request.first)) {
                return true;
            }
            LockSupport.parkNanos(request.outcome == History.Outcome.ACKNOWLEDGED ? 20_000_000 : 500_000_000);
        }
        return false;
    }

    private void produce(int producer, Random random) {
        String namespace = producer % 4 == 3 ? Resources.OTHER_NAMESPACE : Resources.MAIN_NAMESPACE;
        while (!stopping) {
            if (history.backlog() > maxBacklog) {
                LockSupport.parkNanos(20_000_000);
                continue;
            }
            long began = System.nanoTime();
            History.Request request = history.begin(
                    namespace,
                    "k" + producer + "-" + random.nextInt(40),
                    random.nextBoolean() ? 1 : random.nextInt(2, MAX_BATCH_SIZE));
            history.end(request, send(request, instances.get(random.nextInt(instances.size()))));
            LockSupport.parkNanos(began + request.count * nanosPerEvent - System.nanoTime());
        }
    }

    private History.Outcome send(History.Request request, URI instance) {
        // Each event claims the wrong namespace, which the bus must overwrite.
        String claimedNamespace = request.namespace.equals(Resources.MAIN_NAMESPACE)
                ? Resources.OTHER_NAMESPACE
                : Resources.MAIN_NAMESPACE;
        String[] events = IntStream.range(request.first, request.first + request.count)
                .mapToObj(id -> Events.structured(
                        String.valueOf(id),
                        id % Resources.TENTH == 0 ? "tenth" : "plain",
                        "'serainamespace':'" + claimedNamespace + "','partitionkey':'" + request.key + "','data':"
                                + request.data(id)))
                .toArray(String[]::new);
        try {
            HttpResponse<String> response = client.send(
                    HttpRequest.newBuilder(instance.resolve("/api/events/pub"))
                            .header("Authorization", "Bearer " + Resources.token(request.namespace))
                            .timeout(Duration.ofSeconds(3))
                            .POST(HttpRequest.BodyPublishers.ofString(
                                    events.length == 1 ? events[0] : Events.batch(events)))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() == 202) {
                return History.Outcome.ACKNOWLEDGED;
            }
            if (response.statusCode() != 503 && response.statusCode() != 429) {
                throw new AssertionError("a valid request was refused: " + response.body());
            }
            return response.statusCode() == 429 || response.body().contains("nothing was stored")
                    ? History.Outcome.REFUSED
                    : History.Outcome.UNKNOWN;
        } catch (IOException e) {
            return History.Outcome.UNKNOWN;
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
