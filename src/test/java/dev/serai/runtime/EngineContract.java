package dev.serai.runtime;

import static dev.serai.testing.Yamls.engine;
import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.config.compile.Engine;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The guarantees of a bus on every engine. Each engine has a subclass, and none may skip a test. */
abstract class EngineContract {
    final RecordingSubscriber subscriber = new RecordingSubscriber();

    @TempDir
    Path folder;

    /** Returns the Engine resource for this test. */
    abstract String engine();

    /** Restarts the process that keeps the log, and returns the bus that runs afterwards. */
    abstract TestBus restartEngine(TestBus bus, String resources) throws Exception;

    @AfterEach
    void closeSubscriber() {
        subscriber.close();
    }

    @Test
    void eachKeyIsDeliveredInOrderAndOnce() throws Exception {
        try (TestBus bus = TestBus.ready(folder, engine() + subscription("s", subscriber.url("/s")))) {
            Publishers.publishRange(bus.url(), 0, 2000);
            subscriber.awaitRange("/s", 0, 2000);
        }
        assertThat(subscriber.ids("/s")).hasSize(2000);
        subscriber.assertKeysInOrder("/s");
    }

    @Test
    void aSubscriptionResumesWhereItStoppedAndANewOneStartsAtTheEnd() throws Exception {
        String old = subscription("old", subscriber.url("/old"));
        try (TestBus bus = TestBus.ready(folder, engine() + old)) {
            Publishers.publishRange(bus.url(), 0, 100);
            subscriber.awaitRange("/old", 0, 100);
        }
        try (TestBus busWithoutSubscription = TestBus.ready(folder, engine())) {
            Publishers.publishRange(busWithoutSubscription.url(), 100, 200);
        }
        try (TestBus bus = TestBus.ready(folder, engine() + old + subscription("new", subscriber.url("/new")))) {
            Publishers.publishRange(bus.url(), 200, 300);
            subscriber.awaitRange("/old", 0, 300);
            subscriber.awaitRange("/new", 200, 300);
        }
        assertThat(subscriber.ids("/old")).hasSize(300);
        assertThat(subscriber.ids("/new")).hasSize(100);
    }

    @Test
    void aSubscriptionStartsAtATime() throws Exception {
        Instant between;
        try (TestBus bus = TestBus.ready(folder, engine())) {
            Publishers.publishRange(bus.url(), 0, 100);
            between = Instant.ofEpochMilli(System.currentTimeMillis() + 2);
            await().until(() -> Instant.now().isAfter(between));
            Publishers.publishRange(bus.url(), 100, 200);
        }
        try (TestBus bus = TestBus.ready(
                folder, engine() + subscription("s", subscriber.url("/s"), "stream: {since: '" + between + "'}", ""))) {
            subscriber.awaitRange("/s", 100, 200);
            assertThat(bus.deadLetters()).isEmpty();
        }
        assertThat(subscriber.ids("/s")).hasSize(100);
    }

    @Test
    void unsettledEventsAreDeliveredAgainAfterAKill() {
        Path config = Yamls.write(
                folder.resolve("config"),
                engine() + subscription("s", subscriber.url("/s"), "", "retryPolicy: {maxAttempts: 1000}"));
        int port = ChildProcess.freePort();
        subscriber.answer(call -> call.id().equals("7") ? 500 : 204);
        try (ChildProcess bus = ChildProcess.bus(folder, config, port, Map.of())) {
            bus.awaitOutput("is ready");
            Publishers.publishRange(URI.create("http://127.0.0.1:" + port), 0, 200);
            // By the third attempt, five seconds later, the checkpoint has been saved.
            await().until(() -> subscriber.calls().stream()
                            .filter(call -> call.status() == 500)
                            .count()
                    >= 3);
            assertThat(subscriber.ids("/s")).hasSize(196).doesNotContain("7", "57", "107", "157");
        }
        subscriber.answer(call -> 204);
        try (ChildProcess bus = ChildProcess.bus(folder, config, port, Map.of())) {
            bus.awaitOutput("is ready");
            subscriber.awaitRange("/s", 0, 200);
        }
        subscriber.assertKeysInOrder("/s");
    }

    @Test
    void nothingIsLostWhenTheEngineRestarts() throws Exception {
        String resources = engine()
                + subscription(
                        "s",
                        subscriber.url("/s"),
                        "",
                        "retryPolicy: {maxAttempts: 1000, backoffDuration: {type: constant}}");
        try (TestBus before = TestBus.ready(folder, resources)) {
            Publishers.publishRange(before.url(), 0, 100);
            subscriber.awaitRange("/s", 0, 100);
            subscriber.answer(call -> 500);
            Publishers.publishRange(before.url(), 100, 200);

            try (TestBus after = restartEngine(before, resources)) {
                subscriber.answer(call -> 204);
                await().until(() -> after.post(Events.keyed(200, "k0")).statusCode() == 202);
                subscriber.awaitRange("/s", 0, 201);
                assertThat(after.deadLetters()).isEmpty();
            }
        }
        subscriber.assertKeysInOrder("/s");
    }

    @Test
    void aBatchIsStoredWholeOrNotAtAll() throws Exception {
        try (TestBus bus = TestBus.ready(folder, engine() + subscription("s", subscriber.url("/s")))) {
            var refused = bus.post(Events.batch(Events.keyed(-1, "k"), Events.structured("-2", "t", "'time':'noon'")));
            assertThat(refused.statusCode()).isEqualTo(400);
            bus.publish(Events.batch(
                    IntStream.range(0, 300).mapToObj(n -> Events.keyed(n, "k")).toArray(String[]::new)));

            assertThat(subscriber.awaitAccepted("/s", 300).stream().map(RecordingSubscriber.Call::body))
                    .isEqualTo(IntStream.range(0, 300)
                            .mapToObj(n -> Events.keyed(n, "k"))
                            .toList());
        }
    }

    @Test
    void anOversizeEventIsRefusedWithItsBatchAndALargeEventIsDelivered() throws Exception {
        try (TestBus bus = new TestBus(folder, engine() + subscription("s", subscriber.url("/s")))
                .set("limits.event-bytes", String.valueOf(eventLimit()))
                .start()
                .awaitReady()) {
            String oversize = eventOfSize(-1, 1_500_000);
            for (String body : List.of(oversize, Events.batch(Events.keyed(-2, "k"), oversize))) {
                var refused = bus.post(body);
                assertThat(refused.statusCode()).as(refused.body()).isEqualTo(413);
            }
            bus.publish(eventOfSize(0, 990_000));

            assertThat(subscriber.awaitAccepted("/s", 1))
                    .singleElement()
                    .extracting(RecordingSubscriber.Call::body)
                    .isEqualTo(eventOfSize(0, 990_000));
        }
    }

    @Test
    void aLaggingSubscriptionDelaysNoOtherAndCatchesUp() throws Exception {
        String retryPolicy = "retryPolicy: {backoffDuration: {period: 50ms}, circuitBreaker: {breakDuration: 200ms}}";
        subscriber.answer(call -> call.path().equals("/slow") ? 503 : 204);
        try (TestBus bus = TestBus.ready(
                folder,
                engine()
                        + subscription("fast", subscriber.url("/fast"))
                        + subscription("slow", subscriber.url("/slow"), "", retryPolicy))) {
            // These events exceed the delivery window, so the slow subscription must read them again from the log.
            Publishers.publishRange(bus.url(), 0, 4000);
            subscriber.awaitRange("/fast", 0, 4000);
            subscriber.answer(call -> 204);
            Publishers.publishRange(bus.url(), 4000, 5000);
            subscriber.awaitRange("/slow", 0, 5000);
            Publishers.publishRange(bus.url(), 5000, 5100);
            subscriber.awaitRange("/slow", 0, 5100);
            subscriber.awaitRange("/fast", 0, 5100);
            assertThat(bus.deadLetters()).isEmpty();
        }
        for (String path : List.of("/fast", "/slow")) {
            assertThat(subscriber.ids(path)).hasSize(5100);
            subscriber.assertKeysInOrder(path);
        }
    }

    /** Returns whether the engine can tell how many records a short backlog has. */
    boolean countsBacklogs() {
        return true;
    }

    @Test
    void lagIsKnownInSecondsAndIsNeverZeroForABacklog() throws Exception {
        try (TestBus bus =
                TestBus.ready(folder, engine() + subscription("s", subscriber.url("/s"), "paused: true", ""))) {
            Publishers.publishRange(bus.url(), 0, 30);
            JsonNode behind = await().until(
                            () -> bus.status("s").get("stream"),
                            stream -> stream.path("lagSeconds").asInt() > 0);
            assertThat(behind.path("lag").asText()).isEqualTo(countsBacklogs() ? "30" : "");
            assertThat(bus.call("/metrics", null).body().contains("serai_lag_records{"))
                    .isEqualTo(countsBacklogs());

            bus.command("s", "resume");
            await().until(
                            () -> bus.status("s").get("stream"),
                            stream -> stream.path("lag").asInt(-1) == 0
                                    && stream.path("lagSeconds").asInt(-1) == 0);
        }
    }

    @Test
    void haltedAndPausedSubscriptionsSurviveARestartAndResumeAtTheirPositions() throws Exception {
        String resources = engine()
                + subscription("s", subscriber.url("/s"), "onFailure: halt", Yamls.QUICK_RETRIES)
                + subscription("p", subscriber.url("/p"));
        subscriber.answer(call -> call.path().equals("/s") && List.of("1", "3").contains(call.id()) ? 500 : 204);
        try (TestBus bus = TestBus.ready(folder, resources)) {
            bus.command("p", "pause");
            IntStream.range(0, 5).forEach(n -> bus.publish(Events.keyed(n, "k")));
            await().until(() -> bus.status("s").at("/stream/fault/status").asInt() == 500);
        }
        try (TestBus bus = TestBus.ready(folder, resources)) {
            assertThat(bus.status("s").get("state").asText()).isEqualTo("halted");
            assertThat(bus.status("s").get("reason").asText())
                    .startsWith("the subscriber answered 500, at the event '1' of type '");
            assertThat(bus.status("s").at("/lastError/detail").asText()).isEqualTo("the subscriber answered 500");
            assertThat(Instant.parse(bus.status("s").get("since").asText()))
                    .isEqualTo(Instant.parse(
                                    bus.status("s").at("/stream/fault/time").asText())
                            .truncatedTo(ChronoUnit.SECONDS));
            assertThat(bus.status("p").get("state").asText()).isEqualTo("paused");
            assertThat(subscriber.calls()).hasSize(4);

            subscriber.answer(call -> call.path().equals("/s") && call.id().equals("3") ? 500 : 204);
            bus.command("s", "resume");
            await().until(() -> subscriber.ids("/s").size() == 3
                    && bus.status("s").get("state").asText().equals("halted"));
            bus.command("s", "skip");
            bus.command("p", "resume");

            assertThat(subscriber.awaitAccepted("/s", 4))
                    .extracting(RecordingSubscriber.Call::id)
                    .containsExactly("0", "1", "2", "4");
            subscriber.awaitRange("/p", 0, 5);
            assertThat(bus.deadLetters()).isEmpty();
        }
    }

    @Test
    void oneSubscriptionIsRewoundWhileAnotherStaysLiveAndASkipToTheEndCancelsARewind() throws Exception {
        try (TestBus bus = TestBus.ready(
                folder,
                engine() + subscription("s", subscriber.url("/s")) + subscription("live", subscriber.url("/live")))) {
            Publishers.publishRange(bus.url(), 0, 100);
            subscriber.awaitRange("/s", 0, 100);

            bus.command("s", "rewind?since=1h");
            Publishers.publishRange(bus.url(), 100, 200);
            subscriber.awaitAccepted("/s", 300);
            bus.command("s", "pause");
            bus.command("s", "rewind?offset=0");
            bus.command("s", "skip?to=end");
            bus.command("s", "resume");
            Publishers.publishRange(bus.url(), 200, 300);

            subscriber.awaitRange("/s", 0, 300);
            subscriber.awaitRange("/live", 0, 300);
        }
        assertThat(subscriber.ids("/live")).hasSize(300);
        assertThat(subscriber.ids("/s")).hasSize(400);
    }

    @Test
    void aRewindKeepsTheBacklogAndASkipCountsTheRecordsThatItDrops() throws Exception {
        try (TestBus bus = TestBus.ready(
                folder,
                engine() + subscription("s", subscriber.url("/s")) + subscription("skips", subscriber.url("/skips")))) {
            bus.command("s", "pause");
            bus.command("skips", "pause");
            IntStream.range(0, 20).forEach(n -> bus.publish(Events.keyed(n, "k" + n)));

            assertThat(Cli.on(bus.url(), "rewind", "s", "--since", "2999-01-01T00:00:00Z")
                            .err())
                    .contains("0 records");
            assertThat(Cli.on(bus.url(), "skip", "skips", "--to", "end").err()).contains("Skipped 20 records");
            bus.command("s", "resume");
            bus.command("skips", "resume");
            bus.publish(Events.keyed(20, "k"));

            subscriber.awaitRange("/s", 0, 21);
            subscriber.awaitRange("/skips", 20, 21);
            assertThat(bus.get("/api/runs?outcome=skipped").findValuesAsText("subscription"))
                    .containsOnly("skips");
        }
        assertThat(subscriber.ids("/skips")).containsExactly("20");
    }

    @Test
    void aRenamedSubscriptionContinuesWithItsBacklog() throws Exception {
        try (TestBus bus = TestBus.ready(folder, engine() + subscription("old", subscriber.url("/s")))) {
            Publishers.publishRange(bus.url(), 0, 10);
            await().until(() -> bus.status("old").at("/counts/delivered").asInt() == 10);
            bus.command("old", "pause");
            Publishers.publishRange(bus.url(), 10, 60);

            bus.edit(engine() + subscription("new", subscriber.url("/s")), "new", 1);

            subscriber.awaitRange("/s", 0, 60);
        }
        assertThat(subscriber.ids("/s")).hasSize(60);
    }

    @Test
    void anEventIsFoundWithAndWithoutABus() throws Exception {
        Engine engine =
                Yamls.compile(folder.resolve("lint"), engine()).engines().get(0);
        try (TestBus bus = TestBus.ready(folder, engine())) {
            Publishers.publishRange(bus.url(), 0, 100);
            assertThat(Cli.on(bus.url(), "find", "--jq", ".data.n == 42", "-o", "json")
                            .json()
                            .findValuesAsText("id"))
                    .containsExactly("42");

            JsonNode newer = bus.get("/api/events?limit=60&until=now");
            JsonNode older =
                    bus.get("/api/events?limit=60&cursor=" + newer.get("next").asText());
            assertThat(Stream.of(older, newer).flatMap(page -> page.findValuesAsText("id").stream()))
                    .hasSize(100)
                    .doesNotHaveDuplicates();

            var waiting =
                    CompletableFuture.supplyAsync(() -> Cli.on(bus.url(), "find", "--id", "100", "--wait", "30s"));
            bus.publish(Events.keyed(100, "k"));
            assertThat(waiting.get().exit()).isZero();
        }
        List<String> argumentsWithoutBus = new ArrayList<>(List.of(
                "find",
                "--engine",
                engine.spec().uri().text(),
                "--data",
                folder.resolve("data/engines/main.db").toString(),
                "--id",
                "42",
                "-o",
                "json"));
        Optional.ofNullable(engine.spec().stream())
                .ifPresent(stream -> Collections.addAll(argumentsWithoutBus, "--stream", stream));
        assertThat(Cli.run(argumentsWithoutBus.toArray(String[]::new)).json().findValuesAsText("id"))
                .containsExactly("42");
    }

    /**
     * Returns the bus's size limit for an event. It is above the broker's own limit where that is low enough, so that the refusal
     * comes from the broker.
     */
    int eventLimit() {
        return 2_000_000;
    }

    /** Returns an event whose data is a string of this many bytes. */
    static String eventOfSize(int id, int bytes) {
        return Events.structured(String.valueOf(id), "t", "'partitionkey':'k','data':'" + "x".repeat(bytes) + "'");
    }
}
