package dev.serai.runtime;

import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.event.Event;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that {@code serai explain} gives the true outcome or {@code unknown}, whatever has happened since the event was settled. */
class ExplainTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        subscriber.close();
    }

    @Test
    void theAnswerFollowsTheFilterThatWasInForceThroughEditsARewindAndARestart() throws Exception {
        try (TestBus bus = TestBus.ready(folder, billing("types: [order.*]"))) {
            publish(bus, "invoice", "invoice.sent");
            publishAndAwait(bus, "order", "order.placed");
            bus.edit(billing("types: [order.*, invoice.*]"), "billing", 2);

            assertThat(explain(bus, "invoice").toString()).contains("filtered-out", "another filter", "order.");

            publishAndAwait(bus, "later", "invoice.sent");
            forgetRecentSuccesses(bus);
            bus.edit(billing("filter: {type: expression, expression: '.type == \"refund\"'}"), "billing", 3);

            assertThat(outcomes(bus, "invoice", "order", "later"))
                    .containsExactly("filtered-out", "delivered", "delivered");

            bus.command("billing", "rewind?since=1ms");

            assertThat(outcomes(bus, "invoice", "order", "later"))
                    .containsExactly("filtered-out", "delivered", "delivered");
        }
        try (TestBus bus = TestBus.ready(folder, billing(""))) {
            assertThat(outcomes(bus, "invoice", "order", "later"))
                    .containsExactly("filtered-out", "delivered", "delivered");

            bus.command("billing", "rewind?offset=0");
            await().until(() -> subscriber.ids("/billing").contains("invoice"));
            forgetRecentSuccesses(bus);

            assertThat(outcomes(bus, "invoice")).containsExactly("delivered");
        }
    }

    @Test
    void aBacklogIsDecidedByTheFilterAtTheTimeOfItsDelivery() throws Exception {
        try (TestBus bus = TestBus.ready(folder, billing("types: [order.*], paused: true"))) {
            publish(bus, "order", "order.placed");
            publish(bus, "invoice", "invoice.sent");

            assertThat(outcomes(bus, "order", "invoice")).containsExactly("waiting", "filtered-out");

            bus.edit(billing("types: [invoice.*]"), "billing", 2);
            subscriber.awaitAccepted("/billing", 1);
            forgetRecentSuccesses(bus);

            assertThat(outcomes(bus, "order", "invoice")).containsExactly("filtered-out", "delivered");
        }
    }

    @Test
    void aSkipTellsTheEventsThatItDroppedFromEarlierOnes() throws Exception {
        try (TestBus bus = TestBus.ready(folder, subscription("other", subscriber.url("/other")))) {
            publish(bus, "early", "t");
            bus.edit(billing(""), "billing", 1);
            publishAndAwait(bus, "taken", "t");
            bus.command("billing", "pause");
            publish(bus, "dropped", "t");
            bus.command("billing", "skip?to=end");
            forgetRecentSuccesses(bus);

            assertThat(outcomes(bus, "early", "taken", "dropped"))
                    .containsExactly("before-start", "delivered", "skipped");
        }
    }

    @ParameterizedTest
    @CsvSource({"dispatch, serai:route, unknown", "deliver, serai:deliver, skipped"})
    void anEventThatAStepLeftOutIsNotDelivered(String route, String before, String outcome) throws Exception {
        try (TestBus bus = new TestBus(folder, billing(""))
                .step(route, before, exchange -> {
                    Event event = exchange.getMessage().getBody(Event.class);
                    exchange.getMessage().setBody(event.with("region", "eu"));
                    exchange.setRouteStop(event.getId().equals("dropped"));
                })
                .start()
                .awaitReady()) {
            publish(bus, "dropped", "t");
            publishAndAwait(bus, "changed", "t");
            forgetRecentSuccesses(bus);

            assertThat(outcomes(bus, "dropped", "changed")).containsExactly(outcome, "delivered");
            assertThat(explain(bus, "dropped").path("reason").asText()).contains(route + " route");
        }
    }

    @Test
    void aDeadLetterWhoseRunRecordCannotBeStoredIsNotDelivered() throws Exception {
        subscriber.answer(call -> 400);
        try (TestBus bus = TestBus.ready(folder, billing(""))) {
            sql("CREATE TRIGGER refuse BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'refused'); END");
            publish(bus, "bad", "t");
            bus.awaitDeadLetters(1);

            assertThat(await().until(
                                    () -> explain(bus, "bad"),
                                    answer -> !answer.toString().contains("waiting"))
                            .toString())
                    .contains("unknown", "could not be stored");

            sql("DROP TRIGGER refuse");

            await().until(() -> outcomes(bus, "bad").contains("dead-lettered"));
            await().until(() -> !checkpoint().contains("UNRECORDED"));
        }
    }

    @Test
    @Tag("slow")
    void anInstanceWithAStoreOfItsOwnDoesNotAnswerForAnother() throws Exception {
        RedisServer redis = RedisServer.shared();
        String resources = Yamls.engine(redis, redis.createLog(1)) + billing("types: [t]");
        subscriber.answer(call -> call.id().equals("bad") ? 400 : 204);
        try (TestBus first = TestBus.ready(folder.resolve("first"), resources)) {
            publish(first, "unwanted", "other");
            publish(first, "bad", "t");
            first.awaitDeadLetters(1);
        }
        try (TestBus second = TestBus.ready(folder, resources)) {
            publishAndAwait(second, "good", "t");
            forgetRecentSuccesses(second);

            assertThat(outcomes(second, "unwanted", "bad", "good"))
                    .containsExactly("filtered-out", "unknown", "delivered");
            assertThat(explain(second, "bad").path("reason").asText()).contains("another store");
        }
    }

    private String billing(String spec) {
        return subscription("billing", subscriber.url("/billing"), spec, "");
    }

    private static void publish(TestBus bus, String id, String type) {
        bus.publish(Events.structured(id, type, "'partitionkey':'k'"));
    }

    private void publishAndAwait(TestBus bus, String id, String type) {
        publish(bus, id, type);
        await().until(() -> bus.get("/api/runs?subscription=billing")
                .findValuesAsText("eventId")
                .contains(id));
    }

    /** On a busy subscription, later successes soon replace an event's run record. */
    private void forgetRecentSuccesses(TestBus bus) throws SQLException {
        bus.get("/api/runs");
        sql("DELETE FROM runs WHERE outcome = 'delivered'");
    }

    private String checkpoint() throws SQLException {
        try (Connection log = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("data/engines/local.db"));
                Statement query = log.createStatement();
                ResultSet row = query.executeQuery("SELECT value FROM state WHERE key = 'checkpoint/0'")) {
            row.next();
            return row.getString(1);
        }
    }

    private void sql(String statement) throws SQLException {
        try (Connection store = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("data/store.db"));
                Statement query = store.createStatement()) {
            query.execute(statement);
        }
    }

    private static List<String> outcomes(TestBus bus, String... ids) {
        return Stream.of(ids)
                .map(id -> explain(bus, id).path("outcome").asText())
                .toList();
    }

    private static JsonNode explain(TestBus bus, String id) {
        return Cli.on(bus.url(), "explain", id, "-o", "json")
                .json()
                .path("subscriptions")
                .valueStream()
                .filter(each -> each.path("subscription").asText().equals("billing"))
                .findAny()
                .orElseThrow();
    }
}
