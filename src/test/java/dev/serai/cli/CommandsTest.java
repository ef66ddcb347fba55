package dev.serai.cli;

import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.health.HealthCheck;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        subscriber.close();
    }

    @Test
    void explainGivesTheTrueReasonInEachCase() throws Exception {
        subscriber.answer(call -> switch (call.path()) {
            case "/unavailable" -> 503;
            case "/retrying", "/dead" -> 500;
            default -> 204;
        });
        try (TestBus bus = TestBus.ready(
                folder,
                subscription("plain", subscriber.url("/plain"))
                        + subscription(
                                "filtered",
                                subscriber.url("/filtered"),
                                "types: [order.*], filters: [{payload: {n: 7}}]",
                                "")
                        + subscription(
                                "away",
                                subscriber.url("/unavailable"),
                                "",
                                "retryPolicy: {circuitBreaker: {breakAfter: 1, breakDuration: 1h}}")
                        + subscription(
                                "retrying",
                                subscriber.url("/retrying"),
                                "ordering: none",
                                "retryPolicy: {backoffDuration: {period: 1h}}")
                        + subscription(
                                "behind",
                                subscriber.url("/retrying"),
                                "",
                                "retryPolicy: {backoffDuration: {period: 1h}}")
                        + subscription("dead", subscriber.url("/dead"), "", Yamls.QUICK_RETRIES)
                        + subscription("once", subscriber.url("/once"), "deduplicate: true", ""))) {
            bus.publish(Events.batch(Events.keyed(1, "k"), Events.keyed(1, "k")));

            await().untilAsserted(() -> assertThat(Cli.on(bus.url(), "explain", "1")
                            .out()
                            .replaceAll(" +", " ")
                            .lines())
                    .containsExactly(
                            "SUBSCRIPTION OUTCOME ATTEMPTS REASON",
                            "away waiting - the circuit is open, because the subscriber answered 503; 1 records lie before it in its partition",
                            "behind waiting - it is behind local:0:0, which has the same key",
                            "dead dead-lettered 3 retries-exhausted: the subscriber answered 500",
                            "filtered filtered-out - this does not hold: the payload's 'n' is 7",
                            "once repeated 0 an event with its key was delivered before",
                            "plain delivered 1 the subscriber took it",
                            "retrying retrying 1 the subscriber answered 500"));
            assertThat(Cli.on(bus.url(), "explain", "2").err()).contains("no event with the id '2'");
            assertThat(Cli.on(bus.url(), "runs", "--outcome", "dead-lettered", "-o", "json")
                            .json()
                            .get("items"))
                    .hasSize(2);
            assertThat(bus.call("/metrics", null).body())
                    .contains(
                            "serai_circuit_open{namespace=\"default\",subscription=\"away\"} 1.0",
                            "serai_lag_records{namespace=\"default\",subscription=\"away\"} 2.0",
                            "serai_published_total{namespace=\"default\"} 2.0");
        }
    }

    @ParameterizedTest
    @CsvSource({"UTF-8,false,false", "UTF-8,true,true", "UTF-16LE,true,false"})
    void publishSendsEachEventOfAFileAsItWasWritten(String charset, boolean byteOrderMark, boolean array)
            throws Exception {
        List<String> events = IntStream.range(0, 1200)
                .mapToObj(n -> Events.structured("" + n, "t", "'subject':'k', 'data': {'é': 1.50e2}"))
                .toList();
        String text = (byteOrderMark ? "\uFEFF" : "")
                + (array ? "[" + String.join(",\r\n", events) + "]" : String.join("\r\n\r\n", events) + "\r\n");
        Path file = Files.write(folder.resolve("events"), text.getBytes(charset));
        try (TestBus bus = TestBus.ready(folder, subscription("s", subscriber.url("/s")))) {
            assertThat(Cli.on(bus.url(), "publish", file.toString()).out()).contains("1200 published");

            assertThat(subscriber.awaitAccepted("/s", 1200))
                    .extracting(RecordingSubscriber.Call::body)
                    .isEqualTo(events);
        }
    }

    @Test
    void publishNamesTheLineOfARefusedEvent() throws Exception {
        Path file =
                Files.writeString(folder.resolve("events"), Events.keyed(1, "k") + "\n\n{\"specversion\":\"1.0\"}\n");
        try (TestBus bus = TestBus.ready(folder, "")) {
            assertThat(Cli.on(bus.url(), "publish", file.toString()))
                    .returns(1, Cli::exit)
                    .satisfies(run -> assertThat(run.out() + run.err())
                            .contains("1 published, 1 refused", "line 3: attribute id is missing"));
        }
    }

    @Test
    void terminalEscapesShowAsText() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            bus.publish(Events.structured("1", "t", "'data':'\\u001b[2J \u009b31m <b>'"));

            for (String format : List.of("table", "json")) {
                assertThat(Cli.on(bus.url(), "find", "-o", format).out())
                        .contains("[2J", "<b>")
                        .doesNotContain("\u001b", "\u009b");
            }
        }
    }

    @Test
    void findPicksWaitsAndShowsTheNearest() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            Publishers.publishRange(bus.url(), 0, 200);
            Function<String, List<String>> ids = more -> Cli.on(bus.url(), ("find -o json " + more).split(" ", -1))
                    .json()
                    .get("items")
                    .findValuesAsText("id");

            assertThat(ids.apply("--sql partitionkey='k7' --pick first")).containsExactly("7");
            assertThat(ids.apply("--sql partitionkey='k7' --pick latest")).containsExactly("157");
            assertThat(ids.apply("--jq .data.n>100 --limit 2")).containsExactly("198", "199");
            assertThat(Cli.on(bus.url(), "find", "--id", "19*", "--pick", "one").err())
                    .contains("more than one");
            assertThat(Cli.on(bus.url(), "find", "--id", "7", "--type", "user.*"))
                    .returns(1, Cli::exit)
                    .satisfies(miss -> assertThat(miss.err())
                            .contains(
                                    "200 records",
                                    "order.created 7, where this does not hold: type starts with 'user.'"));
            assertThat(bus.get("/api/events/groups?by=source")
                            .at("/items/0/count")
                            .asInt())
                    .isEqualTo(200);
            assertThat(bus.get("/api/event-types")
                            .at("/items/0/schema/properties/n/type")
                            .asText())
                    .isEqualTo("number");
        }
    }

    @Test
    void manyResourcesAreAppliedTogetherOrNotAtAll() throws Exception {
        String many = IntStream.range(0, 300)
                .mapToObj(n -> subscription("s" + n, subscriber.url("/s"), "types: [" + "t".repeat(2000) + "]", ""))
                .collect(Collectors.joining());
        String good = subscription("good", subscriber.url("/s"), "", "");
        try (TestBus bus = TestBus.ready(folder, "")) {
            Path file = Files.writeString(
                    folder.resolve("s.yaml"), good + subscription("bad", subscriber.url("/s"), "concurrency: 0", ""));
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).err()).contains("bad: spec.concurrency");
            Files.writeString(file, good + good);
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).err()).contains("is given twice");
            assertThat(bus.get("/api/resources/v1/subscriptions").get("items")).isEmpty();

            Files.writeString(
                    file,
                    Yamls.resource("EventType", "t", "type: t, payloadSchema: {$ref: 'urn:s'}")
                            + many
                            + Yamls.resource("Schema", "s", "uri: 'urn:s', schema: {type: object}"));
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).exit()).isZero();
        }
        try (TestBus bus = TestBus.ready(folder, "")) {
            assertThat(bus.get("/api/resources/v1/subscriptions").get("items")).hasSize(300);
            assertThat(bus.get("/api/resources/v1/eventtypes").get("items")).hasSize(1);
        }
    }

    @Test
    void aResourceIsAppliedOutlivesARestartAndIsDeleted() throws Exception {
        Path file = Files.writeString(
                folder.resolve("s.yaml"),
                subscription("s, labels: {team: a}", subscriber.url("/s"), "", "headers: {Authorization: hunter2}"));
        try (TestBus bus = TestBus.ready(folder, "")) {
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).exit()).isZero();
            // What get prints has its secret masked, and can be applied as it is.
            Files.writeString(
                    file,
                    Cli.on(bus.url(), "get", "subscription", "s", "-o", "json").out());
            assertThat(file).content().doesNotContain("hunter2");
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).exit()).isZero();
            assertThat(Cli.on(bus.url(), "apply", "-f", file.toString()).err()).contains("has changed since");
            assertThat(Cli.on(bus.url(), "pause", "s").out()).contains("paused");
            bus.publish(Events.keyed(0, "k"));
        }
        try (TestBus bus = TestBus.ready(folder, "")) {
            assertThat(Cli.on(bus.url(), "get", "subscriptions", "-l", "team in (b, c)")
                            .out())
                    .isEmpty();
            assertThat(Cli.on(bus.url(), "get", "subscriptions", "-l", "team=a,!other")
                            .out())
                    .contains("paused");
            Cli.on(bus.url(), "resume", "s");
            assertThat(subscriber.awaitAccepted("/s", 1).get(0).header("Authorization"))
                    .isEqualTo("hunter2");
            assertThat(Cli.on(bus.url(), "delete", "subscription", "s").exit()).isZero();
            assertThat(Cli.on(bus.url(), "get", "subscription", "s").exit()).isOne();
        }
    }

    @Test
    void traceContextTravelsWithTheEventAndTheBusHasACamelHealthCheck() throws Exception {
        String parent = "00-" + "a".repeat(32) + "-" + "b".repeat(16) + "-01";
        try (TestBus bus = TestBus.ready(folder, subscription("s", subscriber.url("/s")))) {
            bus.call("/api/events/pub", Events.keyed(0, "k"), "traceparent", parent, "tracestate", "a=b");

            assertThat(subscriber.awaitAccepted("/s", 1).get(0))
                    .returns(parent, call -> call.header("traceparent"))
                    .returns("a=b", call -> call.header("tracestate"));
            assertThat(bus.context().getRegistry().findByType(HealthCheck.class))
                    .singleElement()
                    .satisfies(check -> assertThat(check.call().getState()).hasToString("UP"));
        }
    }

    @Test
    @Tag("slow")
    void onAMillionKafkaRecordsFindReadsOnlyItsWindowAndLeavesNothingBehind() throws Exception {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(6);
        long old = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
        try (var producer = kafka.producer(Map.of("linger.ms", 20));
                var admin = kafka.admin()) {
            IntStream.range(0, 1_000_000)
                    .forEach(n -> producer.send(new ProducerRecord<>(
                            topic,
                            n % 4,
                            n < 999_000 ? (Long) old : null,
                            ("k" + n).getBytes(UTF_8),
                            ("plain " + n).getBytes(UTF_8))));
            producer.flush();
            List<String> groups = admin.listConsumerGroups().all().get().stream()
                    .map(group -> group.groupId())
                    .toList();

            JsonNode found = Cli.run(
                            "find", "--engine", kafka.uri(topic), "--since", "1m", "--key", "k999500", "-o", "json")
                    .json();
            var waiting = CompletableFuture.supplyAsync(
                    () -> Cli.run("find", "--engine", kafka.uri(topic), "--since", "1ms", "--id", "7", "--wait", "1m"));
            await().until(() -> producer.send(new ProducerRecord<>(
                                            topic,
                                            5,
                                            old,
                                            null,
                                            Events.keyed(7, "k").getBytes(UTF_8)))
                                    .get()
                            != null
                    && waiting.isDone());

            assertThat(found.at("/items/0/record/value").asText()).isEqualTo("plain 999500");
            assertThat(found.get("read").asInt()).isEqualTo(1000);
            assertThat(waiting.get().out()).contains(topic + "-5");
            assertThat(admin.listTopics().names().get())
                    .filteredOn(name -> name.contains(topic))
                    .hasSize(1);
            assertThat(admin.listConsumerGroups().all().get()).allMatch(group -> groups.contains(group.groupId()));
        } finally {
            kafka.deleteTopic(topic);
        }
    }

    @Test
    void aPurgeIsNotSentToAnOlderBusThatWouldIgnoreItsCondition() {
        try (RecordingSubscriber olderBus = new RecordingSubscriber()) {
            olderBus.serve(call -> "{}");
            olderBus.answer(call -> call.path().startsWith("/api/dead-letters") ? 200 : 404);

            Cli purge = Cli.on(URI.create(olderBus.url("")), "dlq", "purge", "--jq", ".data.total > 100");

            assertThat(purge.err()).contains("older");
            assertThat(olderBus.calls())
                    .extracting(RecordingSubscriber.Call::path)
                    .doesNotContain("/api/dead-letters/purge");
        }
    }
}
