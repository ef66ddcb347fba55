package dev.serai.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests paging, totals, selection, and repairs that outlive their requests. */
class DeadLetterAdminTest {
    private static final String TOKEN = "app-0123456789abcdef";

    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final String subscription =
            Yamls.subscription("s", subscriber.url("/s"), "", "timeout: 5m, retryPolicy: {maxAttempts: 1}");
    private final CompletableFuture<Integer> blockedStatus = new CompletableFuture<>();

    @TempDir
    Path folder;

    private TestBus bus;

    @AfterEach
    void stop() {
        blockedStatus.complete(204);
        bus.close();
        subscriber.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("slow")
    void deadLettersArePagedCountedAndSelectedByTheirContent(boolean sqs) throws Exception {
        start(
                subscription
                        + Yamls.feed("uri: 'direct:in'")
                        + (sqs
                                ? Yamls.resource(
                                        "DeadLetterQueue",
                                        "q",
                                        "uri: '"
                                                + SqsServer.uri(
                                                        Servers.uniqueName("letters"),
                                                        SqsServer.shared().port())
                                                + "'")
                                : ""),
                40);
        bus.context().createProducerTemplate().sendBody("direct:in", "{\"n\":1000}");
        await().until(() -> dlq("totals").err().startsWith("41 in all"));
        assertThat(dlq("totals").out().replaceAll(" +", " "))
                .containsSubsequence("s retries-exhausted 40", "- malformed 1");

        JsonNode first = bus.get("/api/dead-letters?subscription=s&limit=35");
        assertThat(dlq("purge --jq .data.n==34").out()).contains("1 deleted");
        JsonNode second = bus.get("/api/dead-letters?subscription=s&limit=35&cursor="
                + first.get("next").asText());
        assertThat(Stream.of(first, second).flatMap(page -> page.findValuesAsText("eventId").stream()))
                .containsExactlyElementsOf(
                        IntStream.range(0, 40).mapToObj(String::valueOf).toList());
        assertThat(second.get("next").isNull()).isTrue();

        assertThat(dlq("list --jq .data.n==1000").out()).contains("malformed").doesNotContain("retries-exhausted");
        subscriber.answer(call -> 204);
        assertThat(dlq("repair --text 39 --since 1h").out()).contains("1 repaired");
        assertThat(subscriber.ids("/s")).containsExactly("39");
    }

    @Test
    void aDeadLetterIsNotDeletedByAConditionThatFailsOrIsEmpty() throws Exception {
        start(subscription, 3);
        for (String command : List.of("purge --jq .data.n.x", "repair --discard-unmatched --jq .data.n.x")) {
            assertThat(dlq(command))
                    .returns(1, Cli::exit)
                    .satisfies(run -> assertThat(run.err()).contains("failed on 3 dead letters"));
        }
        assertThat(Cli.on(bus.url(), "dlq", "purge", "--type", "").err()).contains("must not be empty");
        assertThat(dlq("purge --until 1h").out()).contains("0 deleted");
        assertThat(bus.deadLetters()).hasSize(3);
    }

    @Test
    void aDetachedRepairIsListedCancelledAndFollowed() throws Exception {
        start(subscription, 3);
        String id = startBlockedRepair();
        assertThat(dlq("repairs").out()).contains(id, "running");
        assertThat(bus.call("/api/repairs/" + id + "/cancel?namespace=other", "")
                        .statusCode())
                .isEqualTo(404);

        assertThat(dlq("cancel " + id).exit()).isZero();
        blockedStatus.complete(204);

        assertThat(dlq("follow " + id))
                .returns(1, Cli::exit)
                .satisfies(run -> assertThat(run.out() + run.err()).contains("1 repaired", "has cancelled it"));
        assertThat(dlq("follow " + dlq("repair --detach").out().strip()).out()).contains("2 repaired", "0 claimed");
        assertThat(subscriber.ids("/s")).containsExactly("0", "1", "2");
    }

    @Test
    void revokingTheTokenStopsARepairWhoseRequestHasEnded() throws Exception {
        start(subscription, 3);
        useToken(TOKEN);
        String id = startBlockedRepair();

        useToken(TOKEN + "-new");
        blockedStatus.complete(204);

        assertThat(Cli.on(bus.url(), "dlq", "follow", id, "--token", TOKEN + "-new")
                        .err())
                .contains("was revoked");
        assertThat(bus.deadLetters()).hasSize(2);
    }

    @Test
    @Tag("slow")
    void stoppingTheBusLosesNoDeadLetterAndTheNextRunDoesNotKnowTheRepair() throws Exception {
        start(subscription, 3);
        String id = startBlockedRepair();

        // Camel would wait 45 seconds for the delivery that never ends.
        bus.context().getShutdownStrategy().setTimeout(1);
        bus.close();
        bus = TestBus.ready(folder, subscription);

        assertThat(dlq("follow " + id).err()).contains("this instance knows no repair", "another instance");
        assertThat(bus.get("/api/dead-letters").findValuesAsText("eventId")).contains("0", "1", "2");
    }

    /** All the events have one key, so their dead letters are made, and repaired, one after another. */
    private void start(String resources, int deadLetters) throws Exception {
        subscriber.answer(call -> 500);
        bus = TestBus.ready(folder, resources);
        bus.publish(Events.batch(IntStream.range(0, deadLetters)
                .mapToObj(n -> Events.keyed(n, "k"))
                .toArray(String[]::new)));
        await().until(() -> bus.status("s").at("/counts/dead-lettered").asInt() == deadLetters);
    }

    private String startBlockedRepair() {
        AtomicBoolean called = new AtomicBoolean();
        subscriber.answer(call -> {
            called.set(true);
            return blockedStatus.join();
        });
        String id = dlq("repair --detach --token " + TOKEN).out().strip();
        await().untilTrue(called);
        return id;
    }

    private void useToken(String token) {
        bus.write(subscription + Yamls.resource("Client", "app", "roles: [admin], token: " + token));
        await().until(() -> bus.call("/api/repairs", null).statusCode() == 401
                && bus.call("/api/repairs", null, "Authorization", "Bearer " + token)
                                .statusCode()
                        == 200);
    }

    private Cli dlq(String arguments) {
        return Cli.on(bus.url(), ("dlq " + arguments).split(" "));
    }
}
