package dev.serai.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.config.model.EndpointUri;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.SqsDeadLetterQueue;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.Installed;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;

/**
 * Tests that this version opens the data that earlier releases stored. The folders in {@code src/test/formats} were written by the
 * launcher, and never change: a new format gets a new folder.
 */
class StoredFormatsTest {
    private static final Path FIXTURE = Path.of("src/test/formats/1");

    @TempDir
    Path folder;

    private Clock fixtureClock;

    @BeforeEach
    void copyFixture() throws IOException {
        Installed.copy(FIXTURE.resolve("data"), folder.resolve("data"));
        fixtureClock =
                Clock.offset(Clock.systemUTC(), Duration.between(Instant.now(), Instant.parse("2027-01-04T00:00:00Z")));
    }

    @Test
    void aReleasedDataFolderKeepsItsEventsPositionsLedgerAndDeadLetters() throws Exception {
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus bus = new TestBus(
                                folder,
                                Yamls.subscription("paused", subscriber.url("/paused"))
                                        + Yamls.subscription("once", subscriber.url("/once"))
                                        + Yamls.subscription("failing", subscriber.url("/failing")))
                        .clock(fixtureClock)
                        .start()
                        .awaitReady()) {
            assertThat(bus.status("paused").toString()).contains("\"paused\"");
            assertThat(bus.get("/api/resources/v1/subscriptions/applied")
                            .at("/spec/types/0")
                            .asText())
                    .isEqualTo("none");
            assertThat(bus.get("/api/runs?subscription=once").get("items")).hasSize(3);
            assertThat(bus.get("/api/events?since=30d").findValuesAsText("id")).containsExactly("1", "2", "3");

            bus.command("paused", "resume");
            assertThat(subscriber.awaitAccepted("/paused", 2))
                    .extracting(call -> Events.dataText(call.event()))
                    .containsExactly("{\"n\":2}", "{\"n\":3}");
            bus.publish(Events.structured("again", "t", "'subject':'k','idempotencykey':'key-3','data':{'n':3}"));
            bus.publish(Events.structured("new", "t", "'subject':'k'"));
            assertThat(subscriber.awaitAccepted("/once", 1))
                    .extracting(RecordingSubscriber.Call::id)
                    .containsExactly("new");
            assertThat(Cli.on(bus.url(), "dlq", "repair", "--subscription", "failing")
                            .exit())
                    .isZero();
            assertThat(subscriber.ids("/failing")).contains("1", "2", "3");
            assertThat(bus.rows("pragma_user_version")).containsExactly(Map.of("user_version", "4"));
        }
    }

    /** The bus that wrote this store was killed while a repair had claimed its three dead letters. */
    @Test
    void aStoreOfFormatThreeKeepsItsClaimsUntilTheirLeaseExpires() throws Exception {
        Path home = folder.resolve("claimed");
        Installed.copy(Path.of("src/test/formats/2/data"), home.resolve("data"));
        String url = "jdbc:sqlite:" + home.resolve("data/store.db");
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                Connection store = DriverManager.getConnection(url);
                Statement statement = store.createStatement()) {
            statement.execute("UPDATE dead_letter_leases SET expires = " + Long.MAX_VALUE);
            try (TestBus bus = new TestBus(home, Yamls.subscription("failing", subscriber.url("/failing")))
                    .clock(Clock.offset(fixtureClock, Duration.ofDays(1)))
                    .start()
                    .awaitReady()) {
                assertThat(Cli.on(bus.url(), "dlq", "repair").out()).contains("3 claimed");

                statement.execute("UPDATE dead_letter_leases SET expires = 0");

                assertThat(Cli.on(bus.url(), "dlq", "repair").exit()).isZero();
                assertThat(subscriber.ids("/failing")).containsExactlyInAnyOrder("1", "2", "3");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"store.db", "engines/local.db"})
    void aFileInANewerFormatIsRefusedAndLeftUnchanged(String name) throws Exception {
        Path file = folder.resolve("data").resolve(name);
        try (Connection database = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = database.createStatement()) {
            statement.execute("PRAGMA user_version = 1000");
        }
        byte[] before = Files.readAllBytes(file);

        assertThatThrownBy(() -> new TestBus(folder, "").start())
                .hasStackTraceContaining("run the newer Serai that wrote it");

        assertThat(file).hasBinaryContent(before);
    }

    @Test
    @Tag("slow")
    void releasedDeadLettersInSqsAreReadAndThoseInANewerFormatStayInTheQueue() throws IOException {
        SqsServer sqs = SqsServer.shared();
        String queue = Servers.uniqueName("dead-letters");
        String url =
                sqs.client().createQueue(request -> request.queueName(queue)).queueUrl();
        for (String line : Files.readAllLines(FIXTURE.resolve("sqs.jsonl"))) {
            send(url, Events.tree(line));
        }
        send(url, Events.tree(Events.json("{'body':'?','attributes':{'format':'2','reason':'rejected'}}")));

        List<DeadLetterQueue.Stored> deadLetters = new ArrayList<>();
        try (SqsDeadLetterQueue deadLetterQueue = new SqsDeadLetterQueue(
                        new EndpointUri(SqsServer.uri(queue, sqs.port())), new DefaultCamelContext());
                DeadLetterQueue.Scan scan = deadLetterQueue.scan(Instant.now().plus(Duration.ofDays(10_000)))) {
            for (var page = scan.next(); !page.isEmpty(); page = scan.next()) {
                deadLetters.addAll(page);
                scan.delete(page.stream().map(DeadLetterQueue.Stored::id).toList());
            }
            assertThat(scan.whyIncomplete()).contains("1 dead letters have a newer format");
        }

        assertThat(deadLetters)
                .extracting(
                        stored -> Events.parse(new String(stored.deadLetter().body(), UTF_8))
                                .getId())
                .containsExactlyInAnyOrder("plain", "odd", "large");
        assertThat(deadLetters)
                .allSatisfy(
                        stored -> assertThat(stored.deadLetter().subscription()).isEqualTo("failing"));
        assertThat(sqs.take(queue))
                .singleElement()
                .satisfies(remaining -> assertThat(remaining.body()).isEqualTo("?"));
    }

    private static void send(String url, JsonNode message) {
        SqsServer.shared()
                .client()
                .sendMessage(request -> request.queueUrl(url)
                        .messageBody(message.get("body").asText())
                        .messageAttributes(message.get("attributes")
                                .propertyStream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey,
                                        attribute -> MessageAttributeValue.builder()
                                                .dataType("String")
                                                .stringValue(
                                                        attribute.getValue().asText())
                                                .build()))));
    }

    /** The bus that wrote this folder delivered "order", left out "invoice", took invoices from then on, and was paused with a rewind of "later" to come. */
    @Test
    void aFolderWithAStoreOfFormatFourKeepsItsExplanationsAndItsRangeRewind() throws Exception {
        Path home = folder.resolve("edited");
        Installed.copy(Path.of("src/test/formats/3/data"), home.resolve("data"));
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus bus = new TestBus(
                                home,
                                Yamls.subscription(
                                        "billing", subscriber.url("/billing"), "types: [order, invoice]", ""))
                        .clock(Clock.offset(fixtureClock, Duration.ofDays(1)))
                        .start()
                        .awaitReady()) {
            assertThat(Stream.of("order", "invoice", "last")
                            .map(id -> bus.get("/api/events/explain?since=30d&id=" + id)
                                    .at("/subscriptions/0/outcome")
                                    .asText()))
                    .containsExactly("delivered", "filtered-out", "delivered");

            bus.command("billing", "resume");
            bus.publish(Events.structured("new", "order", "'subject':'k'"));

            assertThat(subscriber.awaitAccepted("/billing", 2))
                    .extracting(RecordingSubscriber.Call::id)
                    .containsExactly("later", "new");
        }
    }
}
