package dev.serai.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.HangingServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RecordingSubscriber.Call;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Shows that failing subscribers and stuck keys delay no other events, on the launcher with its default settings and its heap of 256 MB.
 * {@code -Dscale=10} multiplies the numbers of subscriptions, events and keys.
 */
@Tag("slow")
class FailureIsolationTest {
    private static final int SCALE = Integer.getInteger("scale", 1);
    private static final String PADDING = "x".repeat(900_000);

    /** With the default time-out, a test could pass only because the hanging requests have ended. */
    private static final String NO_TIMEOUT = "timeout: PT1H";

    private static final String LONG_BACKOFF = "retryPolicy: {backoffDuration: {type: constant, period: PT1H}}";

    private final RecordingSubscriber healthy = new RecordingSubscriber().omitting(PADDING);
    private final RecordingSubscriber faulty = new RecordingSubscriber().omitting(PADDING);
    private ChildProcess bus;
    private URI url;

    @TempDir
    Path folder;

    @AfterEach
    void theBusStillRuns() {
        try (healthy;
                faulty;
                ChildProcess running = bus) {
            assertThat(running.output()).doesNotContain("\tat ", "OutOfMemory", "Too many open files");
            assertThat(running.isAlive()).isTrue();
        }
    }

    @Test
    void subscriptionsOnAClosedPortThatEachHoldALargeEventDelayNoOther() throws Exception {
        int count = 80 * SCALE;
        faulty.down();
        start(subscriptions(count, "types: [t#]", ""));
        IntStream.range(0, count).forEach(n -> Publishers.publish(url, large(0, "t" + n, "k")));
        publish(count, n -> small(1, "t" + n, "k"));

        assertAHealthySubscriptionGetsEvents();

        faulty.up();
        awaitInOrder(count, 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"batch", "mutation"})
    void copiesOfALargeEventForHangingSubscribersFitInTheHeap(String copy) throws Exception {
        int count = 250 * SCALE;
        try (HangingServer hanging = faulty.hang()) {
            start(
                    copy.equals("batch")
                            ? subscriptions(count, "types: [t]", NO_TIMEOUT + ", mode: batch")
                            : subscriptions(
                                    count,
                                    "types: [t], mutation: {type: expression, expression: '.data.copy = #'}",
                                    NO_TIMEOUT));
            Publishers.publish(url, large(0, "t", "k"));
            Publishers.publish(url, small(1, "t", "k"));
            hanging.awaitLastConnection(whileAlive());
            assertAHealthySubscriptionGetsEvents();

            bus.close();
            launch();
            hanging.awaitLastConnection(whileAlive());
            assertAHealthySubscriptionGetsEvents();
        }
        faulty.up();
        awaitInOrder(count, 2);
    }

    @Test
    void aLargeEventThatManySubscriptionsDeadLetterAtOnceFitsInTheHeap() throws Exception {
        int count = 250 * SCALE;
        faulty.answer(call -> 500);
        try (HangingServer hanging = faulty.hang()) {
            start(subscriptions(count, "types: [t]", NO_TIMEOUT + ", retryPolicy: {maxAttempts: 1}"));
            Publishers.publish(url, large(0, "t", "k"));
            hanging.awaitLastConnection(whileAlive());
        }
        faulty.up();

        assertAHealthySubscriptionGetsEvents();
        whileDraining().until(this::subscriptionsWithDeadLetters, subscriptions -> subscriptions == count);
        assertAHealthySubscriptionGetsEvents();
    }

    /** The last number of keys fills a subscription's window more than twice. */
    static IntStream stuckKeys() {
        return IntStream.of(1, 1000 * SCALE, 4500);
    }

    @ParameterizedTest(name = "{0} stuck keys")
    @MethodSource("stuckKeys")
    void poisonEventsWithALongBackoffHoldOnlyTheirKeys(int keys) throws Exception {
        int events = keys + 3000 * SCALE;
        // The JDK's server takes a delayed acknowledgement longer for a response with a body.
        faulty.serve(call -> "");
        faulty.answer(call -> Integer.parseInt(call.id()) < keys ? 500 : 204);
        start(subscriptions(1, "types: [t]", LONG_BACKOFF));
        publish(events, n -> small(n, "t", "k" + n % keys));

        assertAnotherKeyGetsEvents(events);
        assertAHealthySubscriptionGetsEvents();
        assertThat(faulty.accepted("/0")).hasSize(2);

        // A restart ends the backoff.
        bus.stop();
        faulty.answer(call -> 204);
        launch();
        awaitInOrder(1, events + 2);
    }

    @Test
    void aHotKeyHoldsNoOtherKey() throws Exception {
        int events = 3000 * SCALE;
        CompletableFuture<Integer> recovered = new CompletableFuture<>();
        faulty.answer(call -> recovered
                .copy()
                .completeOnTimeout(204, 200, TimeUnit.MILLISECONDS)
                .join());
        start(subscriptions(1, "types: [t]", ""));
        publish(events, n -> small(n, "t", "hot"));

        assertAnotherKeyGetsEvents(events);
        assertAHealthySubscriptionGetsEvents();

        recovered.complete(204);
        awaitInOrder(1, events + 2);
    }

    @Test
    void aCleanStopBehindAStuckKeyRepeatsNothing() throws Exception {
        int events = deliverBehindAStuckKey();

        bus.stop();

        assertThat(repeatedAfterRestart(events)).isEmpty();
    }

    @Test
    void aKillBehindAStuckKeyRepeatsOnlyTheLatestEvents() throws Exception {
        int events = deliverBehindAStuckKey();
        // A checkpoint is saved every second.
        whileAlive()
                .during(Duration.ofSeconds(3))
                .until(() -> faulty.accepted("/0").size() == events - 2);
        publish(100, n -> small(events + n, "t", "k" + n % 50));

        bus.kill();

        assertThat(repeatedAfterRestart(events + 100))
                .filteredOn(id -> id < events)
                .isEmpty();
    }

    @Test
    void hangingSubscribersLeaveFileDescriptorsForPublishersAndOtherSubscriptions() throws Exception {
        int count = 300 * SCALE;
        int defaultConcurrency = 16;
        try (HangingServer hanging = faulty.hang()) {
            start(subscriptions(count, "types: [t]", NO_TIMEOUT));
            publish(defaultConcurrency, n -> small(n, "t", "k" + n));
            hanging.awaitLastConnection(whileAlive());

            assertAHealthySubscriptionGetsEvents();
        }
        faulty.up();
        awaitInOrder(count, defaultConcurrency);
    }

    @ParameterizedTest
    @ValueSource(strings = {"filter", "mutation"})
    void slowExpressionsShareABoundedNumberOfThreads(String field) throws Exception {
        start(subscriptions(
                300 * SCALE, "types: [t], " + field + ": {type: expression, expression: 'last(range(1e18 + #))'}", ""));
        long maxThreads = threads() + 50 + Runtime.getRuntime().availableProcessors();
        publish(20, n -> small(n, "t", "k" + n));

        assertAHealthySubscriptionGetsEvents();
        whileAlive().until(() -> threads() > maxThreads || subscriptionsWithDeadLetters() >= 10);
        assertThat(threads()).isLessThanOrEqualTo(maxThreads);
    }

    @ParameterizedTest
    @ValueSource(strings = {"threads: {poolSize: 4}", "log: the route stays on its thread until the delay"})
    void aKeyWaitsForATimedOutAttemptThatRunsOnInAnAsynchronousRoute(String firstStep) throws Exception {
        int keys = 2 * SCALE;
        Path routes = Files.createDirectories(folder.resolve("routes"));
        Files.writeString(routes.resolve("slow.yaml"), """
                - from:
                    uri: serai:handler:slow
                    steps:
                      - %s
                      - delay: {simple: "${header.CamelCloudEventSubject}", asyncDelayed: %s}
                      - log: "finished ${header.CamelCloudEventID}."
                """.formatted(firstStep, firstStep.startsWith("log")));
        Yamls.write(folder.resolve("config"), Yamls.subscription("slow", "serai:handler", "", "timeout: 300ms"));
        launch("--routes", routes.toString());

        publish(
                2 * keys,
                n -> Events.structured(
                        String.valueOf(n),
                        "t",
                        "'partitionkey':'k" + n % keys + "','subject':'" + (n < keys ? 1500 : 0) + "'"));

        IntStream.range(0, 2 * keys).forEach(n -> bus.awaitOutput("finished " + n + "."));
        assertThat(IntStream.range(0, keys))
                .allSatisfy(n -> assertThat(bus.output())
                        .containsSubsequence("finished " + n + ".", "finished " + (n + keys) + ".")
                        .containsOnlyOnce("finished " + n + "."));
    }

    /** Leaves the events 0 and 1 waiting in one key, delivers the events after them, and returns the number of all events. */
    private int deliverBehindAStuckKey() throws Exception {
        int events = 3000 * SCALE;
        faulty.answer(call -> call.id().equals("0") ? 500 : 204);
        start(subscriptions(1, "types: [t]", LONG_BACKOFF));
        publish(events, n -> small(n, "t", n < 2 ? "stuck" : "k" + n % 50));
        whileDraining().until(() -> faulty.accepted("/0").size() == events - 2);
        assertAHealthySubscriptionGetsEvents();
        return events;
    }

    /** Restarts the bus with a subscriber that has recovered, and returns the ids of the events that it got twice. */
    private List<Integer> repeatedAfterRestart(int events) throws Exception {
        faulty.answer(call -> 204);
        launch();
        // Each of these events comes after any repeat of its key.
        publish(50, n -> small(events + n, "t", "k" + n));
        awaitInOrder(1, events + 50);
        assertAHealthySubscriptionGetsEvents();
        Set<String> seen = new LinkedHashSet<>();
        return faulty.ids("/0").stream()
                .filter(id -> !seen.add(id))
                .map(Integer::valueOf)
                .toList();
    }

    private void assertAHealthySubscriptionGetsEvents() throws Exception {
        assertDelivered(healthy, "/healthy", "healthy", healthy.calls().size());
    }

    private void assertAnotherKeyGetsEvents(int firstId) throws Exception {
        assertDelivered(faulty, "/0", "t", firstId);
    }

    /** Publishes a small and a large event on a new connection, which needs a file descriptor, and waits for both. */
    private void assertDelivered(RecordingSubscriber subscriber, String path, String type, int firstId)
            throws Exception {
        HttpResponse<String> response = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(url.resolve("/api/events/pub"))
                                .version(HttpClient.Version.HTTP_1_1)
                                .timeout(Duration.ofSeconds(40))
                                .POST(HttpRequest.BodyPublishers.ofString(
                                        Events.batch(small(firstId, type, "other"), large(firstId + 1, type, "other"))))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(202);
        for (int id : List.of(firstId, firstId + 1)) {
            whileAlive()
                    .alias("event " + id + " arrives at " + path)
                    .until(() -> subscriber.ids(path).contains(String.valueOf(id)));
        }
    }

    /** Waits until each faulty subscription has got this many different events, and checks the order of each key's first deliveries. */
    private void awaitInOrder(int subscriptions, int events) {
        Map<String, Set<Integer>> idsByPathAndKey = new HashMap<>();
        AtomicInteger read = new AtomicInteger();
        whileDraining()
                .until(
                        () -> {
                            List<Call> calls = faulty.calls();
                            for (Call call : calls.subList(read.getAndSet(calls.size()), calls.size())) {
                                if (call.status() < 300) {
                                    JsonNode body = Events.tree(call.body());
                                    for (JsonNode event : body.isArray() ? body : List.of(body)) {
                                        idsByPathAndKey
                                                .computeIfAbsent(
                                                        call.path() + event.get("partitionkey"),
                                                        unused -> new LinkedHashSet<>())
                                                .add(event.get("id").asInt());
                                    }
                                }
                            }
                            return idsByPathAndKey.values().stream()
                                    .mapToInt(Set::size)
                                    .sum();
                        },
                        delivered -> delivered == subscriptions * events);
        assertThat(idsByPathAndKey.values())
                .allSatisfy(ids -> assertThat(List.copyOf(ids)).isSorted());
    }

    private ConditionFactory whileAlive() {
        return await().failFast("the bus has exited", () -> !bus.isAlive());
    }

    /** Allows for a backlog, whose size depends on the scale. */
    private ConditionFactory whileDraining() {
        return whileAlive().pollInterval(Duration.ofMillis(250)).atMost(Duration.ofSeconds(90L * SCALE));
    }

    /** Returns subscriptions to the faulty subscriber. In {@code spec}, {@code #} stands for the subscription's number. */
    private String subscriptions(int count, String spec, String subscriber) {
        return IntStream.range(0, count)
                .mapToObj(n -> Yamls.subscription(
                        "s" + n, faulty.url("/" + n), spec.replace("#", String.valueOf(n)), subscriber))
                .collect(Collectors.joining());
    }

    private void start(String subscriptions) {
        Yamls.write(
                folder.resolve("config"),
                subscriptions + Yamls.subscription("healthy", healthy.url("/healthy"), "types: [healthy]", ""));
        launch();
    }

    private void launch(String... options) {
        int port = ChildProcess.freePort();
        url = URI.create("http://127.0.0.1:" + port);
        bus = ChildProcess.busWithFileLimit(folder, folder.resolve("config"), port, 4096, options);
        bus.awaitOutput("is ready");
    }

    private void publish(int count, IntFunction<String> event) {
        for (int first = 0; first < count; first += 100) {
            Publishers.publish(
                    url,
                    Events.batch(IntStream.range(first, Math.min(count, first + 100))
                            .mapToObj(event)
                            .toArray(String[]::new)));
        }
    }

    private int subscriptionsWithDeadLetters() throws SQLException {
        try (Connection store = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("data/store.db"));
                Statement query = store.createStatement();
                ResultSet result = query.executeQuery("SELECT count(DISTINCT subscription) FROM dead_letters")) {
            result.next();
            return result.getInt(1);
        }
    }

    private long threads() throws IOException {
        try (Stream<Path> tasks = Files.list(Path.of("/proc", String.valueOf(bus.pid()), "task"))) {
            return tasks.count();
        }
    }

    private static String small(int id, String type, String key) {
        return event(id, type, key, "");
    }

    private static String large(int id, String type, String key) {
        return event(id, type, key, PADDING);
    }

    private static String event(int id, String type, String key, String text) {
        return Events.structured(
                String.valueOf(id), type, "'partitionkey':'" + key + "','data':{'text':'" + text + "'}");
    }
}
