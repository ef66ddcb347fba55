package dev.serai.http.api;

import static dev.serai.testing.Yamls.resource;
import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.ResourceAdmin;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.event.MediaTypes;
import dev.serai.history.Outcome;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TestBus;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks real requests and responses of every operation against the OpenAPI document that the same bus serves. */
class OpenApiTest {
    private static final String TOKEN = "operator-0123456789abcdef";

    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final String service =
            "service: {uri: '" + subscriber.url("") + "', healthChecks: {request: {method: GET, path: /up}}}";
    private final String resources = resource("Client", "operator", "roles: [admin], token: " + TOKEN)
            + resource("Engine", "main", "uri: local, types: [order.*]")
            + resource("Feed", "in", "uri: 'direct:in'")
            + resource("Gateway", "main", service + ", validation: {dataSchema: {required: false, autoGenerate: true}}")
            + resource("Broker", "main", service)
            + resource(
                    "EventType",
                    "paid",
                    "type: order.paid, description: Paid., payloadSchema: {type: object, required: [total]}")
            + resource("EventType", "ping", "type: ping")
            + subscription("plain, labels: {team: a}, annotations: {note: b}", subscriber.url("/plain"))
            + subscription(
                    "failing", subscriber.url("/failing"), "types: [order.created]", "retryPolicy: {maxAttempts: 1}")
            + subscription(
                    "halting",
                    subscriber.url("/halting"),
                    "types: [order.created], onFailure: halt",
                    "retryPolicy: {maxAttempts: 1}");
    private final String removable = subscription("removed", subscriber.url("/removed"), "paused: true", "");

    private TestBus bus;
    private JsonNode document;
    private OpenApiChecker api;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        subscriber.answer(call -> call.path().equals("/failing") || call.path().equals("/halting") ? 500 : 204);
        bus = TestBus.ready(folder, resources + removable);
        document = bus.get(OpenApiDocument.PATH, "Authorization", "Bearer " + TOKEN);
        api = new OpenApiChecker(bus.url(), TOKEN, document);
    }

    @AfterEach
    void stop() {
        bus.close();
        subscriber.close();
    }

    @Test
    void everyRequestBodyAndSuccessfulResponseIsExercisedAndMatchesItsSchema(@TempDir Path otherFolder)
            throws Exception {
        publishInEveryForm();
        removeASubscriptionThatHasABacklog();
        api.call("dispatch", "", "{'topic':'ping','payload':{}}", 200);
        readEveryKind();
        searchEvents();
        repairAndPurge();
        commandSubscriptions();
        String[] attributes = {
            "ce-specversion", "1.0", "ce-id", "binary", "ce-source", "/shop", "ce-type", "order.noted"
        };
        api.call("publish", "", "text/plain", "a note", 202, attributes);
        api.call("getMetrics", "", 200);
        api.call("getOpenApiDocument", "", 200);
        // A namespace has only one Gateway, and the first bus keeps its dead letters in its own store.
        try (TestBus other = startBusWithOnlyADeadLetterQueue(otherFolder)) {
            api.connectTo(other.url());
            assertThat(api.call("listDeadLetterQueues", "", 200).get("items")).hasSize(1);
            api.call("getDeadLetterQueue", "main", 200);
            writeEveryKind();
        }

        assertThat(api.unexercised()).isEmpty();
    }

    @Test
    void problemsMatchTheirSchema() {
        String invalid = Events.structured("1", "order.paid", "'data':{}");

        assertThat(api.call("publish", "", invalid, 400).get("errors")).isNotEmpty();
        assertThat(api.call("publish", "?atomic=false", Events.batch(invalid), 400)
                        .get("results"))
                .hasSize(1);
        api.call("getSubscription", "absent", 404);
        api.call("deleteSubscription", "plain", 409);
        api.call("findEvents", "?namespace=other", 403);
        api.call("tailEvents", "?sql=(", 400);
        new OpenApiChecker(bus.url(), "wrong", document).call("listRunRecords", "", 401);
    }

    @Test
    void theProblemThatEndsAStreamMatchesItsSchema() {
        try (Stream<JsonNode> tail = api.open("tailEvents", "", null, null, 200)) {
            bus.write(resources.replace(TOKEN, TOKEN + "-rotated"));

            assertThat(tail.toList())
                    .last()
                    .returns(401, line -> line.at("/problem/status").asInt());
        }
    }

    @Test
    void aMemberThatASchemaLacksIsAViolationAtAnyDepth() {
        JsonNode list = api.call("listSubscriptions", "", 200);

        for (String pointer : List.of(
                "", "/items/0", "/items/0/metadata", "/items/0/status", "/items/0/status/stream/partitions/0")) {
            JsonNode changed = list.deepCopy();
            ((ObjectNode) changed.at(pointer)).put("surplus", 1);
            assertThat(api.violations(ApiSchemas.reference("SubscriptionList"), changed))
                    .as(pointer)
                    .anyMatch(violation -> violation.contains("surplus"));
        }
        assertThat(api.unexercised()).contains("getSubscription 200").doesNotContain("listSubscriptions 200");
    }

    @Test
    void everyReferenceResolvesAndEverySchemaIsUsed() {
        assertThat(document.findValues("$ref").stream().map(JsonNode::asText).collect(Collectors.toSet()))
                .containsExactlyInAnyOrderElementsOf(document.at("/components/schemas")
                        .propertyStream()
                        .map(schema -> "#/components/schemas/" + schema.getKey())
                        .toList());
    }

    @Test
    void theEnumerationsListEveryValueThatTheCodeHas() {
        assertThat(choices("Outcome"))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Outcome.values()).map(Outcome::label).toList());
        assertThat(choices("DeadLetterSummary/properties/reason"))
                .containsExactlyInAnyOrderElementsOf(Stream.of(Failure.Reason.values())
                        .map(Failure.Reason::label)
                        .toList());
        assertThat(choices("SubscriptionState"))
                .containsExactlyInAnyOrderElementsOf(Stream.of(SubscriptionStatus.State.values())
                        .map(SubscriptionStatus.State::label)
                        .toList());
    }

    private void publishInEveryForm() {
        api.call("publish", "", MediaTypes.STRUCTURED, created("1"), 202);
        api.call("publish", "?atomic=false", MediaTypes.BATCH, Events.batch(created("2")), 202);
        api.call(
                "publish",
                "?atomic=false",
                Events.batch(created("3"), Events.structured("4", "order.paid", "'data':{}")),
                207);
        api.call("publish", "", "{'topic':'order.shipped','payload':{'n':1},'metadata':{}}", 202);
        api.call("dispatch", "", "{'topic':'order.paid','payload':{'total':1},'idempotencyKey':'k'}", 202);
        bus.context().createProducerTemplate().sendBody("direct:in", "not an event");
        bus.awaitDeadLetters(4);
    }

    private void removeASubscriptionThatHasABacklog() {
        bus.write(resources);
        await().until(() -> api.call("listSubscriptions", "", 200).has("abandoned"));
    }

    private void readEveryKind() {
        await().until(() -> api.call("getGateway", "main", 200).get("status").has("healthStatus"));
        await().until(() ->
                api.call("getBroker", "main", 200).at("/status/stream").has("fault"));
        for (String kind : ResourceAdmin.KINDS) {
            for (JsonNode resource : api.call("list" + kind + "s", "", 200).get("items")) {
                api.call("get" + kind, resource.at("/metadata/name").asText(), 200);
            }
        }
        assertThat(api.call("listSchemas", "?search=order.created", 200)
                        .at("/items/0/metadata/name")
                        .asText())
                .startsWith("generated-");
        assertThat(api.call("listSubscriptions", "?labelSelector=team%3Da", 200).get("items"))
                .hasSize(1);
    }

    private static TestBus startBusWithOnlyADeadLetterQueue(Path folder) throws Exception {
        String uri =
                SqsServer.uri(Servers.uniqueName("letters"), SqsServer.shared().port());
        return TestBus.ready(folder, resource("DeadLetterQueue", "main", "uri: '" + uri + "'"));
    }

    private void searchEvents() {
        assertThat(api.call("findEvents", "?type=order.*&limit=2", 200).get("items"))
                .hasSize(2);
        assertThat(api.call("findEvents", "?id=absent", 200).get("nearest")).isNotEmpty();
        api.call("findEvents", "?jq=.data.n.x&until=now&text=n", 200).required("failures");
        assertThat(api.call("groupEvents", "?by=type", 200).get("items")).hasSize(3);
        assertThat(api.call("summarizeEventTypes", "", 200).get("items")).hasSize(4);
        assertThat(api.call("explainEvent", "?id=2", 200).get("subscriptions")).hasSize(3);
        assertThat(api.call("explainEvent", "?id=2&source=/elsewhere", 200).has("event"))
                .isFalse();
        assertThat(api.call("listRunRecords", "", 200).get("items")).isNotEmpty();
        api.call("tryFilter", "", "{'filter':{'types':['order.*']},'event':" + created("1") + "}", 200);
        api.call("tryFilter", "", "{'filter':'types: [other]','event':" + created("1") + "}", 200);
        try (Stream<JsonNode> tail = api.open("tailEvents", "?id=live", null, null, 200)) {
            api.call("publish", "", Events.structured("live", "order.shipped", "'data':{'n':2}"), 202);
            assertThat(tail.filter(line -> !line.isEmpty()).findFirst()).isPresent();
        }
    }

    private void repairAndPurge() {
        assertThat(api.call("listDeadLetters", "", 200)
                        .get("items")
                        .valueStream()
                        .map(item -> api.call("getDeadLetter", item.get("id").asText(), 200)
                                .has("event")))
                .containsExactlyInAnyOrder(true, true, true, false);

        assertThat(api.call("countDeadLetters", "?text=not", 200)
                        .at("/items/0/reason")
                        .asText())
                .isEqualTo("malformed");
        String dryRun = api.call("startRepair", "?dryRun=true", 202).get("id").asText();
        await().until(() -> api.call("getRepair", dryRun, 200).has("done"));
        assertThat(api.call("cancelRepair", dryRun, 200).get("state").asText()).isEqualTo("completed");
        assertThat(api.call("listRepairs", "", 200).get("items")).hasSize(1);
        // The subscriber answers only once a progress line has arrived.
        CompletableFuture<Integer> status = new CompletableFuture<>();
        subscriber.answer(call ->
                call.path().equals("/failing") ? status.join() : call.path().equals("/halting") ? 500 : 204);
        try (Stream<JsonNode> repair = api.open("repairDeadLetters", "?eventId=1", null, null, 200)) {
            status.complete(204);
            assertThat(repair.toList())
                    .hasSizeGreaterThan(1)
                    .last()
                    .returns(1, line -> line.get("repaired").asInt());
        }
        assertThat(api.call("purgeDeadLetters", "", 200).get("deleted").asInt()).isEqualTo(3);
    }

    private void commandSubscriptions() {
        api.call("pauseSubscription", "plain", 200);
        assertThat(api.call("rewindSubscription", "plain?offset=0", 200).at("/result/partitions"))
                .isNotEmpty();
        api.call("skipSubscription", "plain?to=end&dryRun=true", 200);
        api.call("resumeSubscription", "plain", 200);
        assertThat(api.call("skipSubscription", "halting?event=1", 200)
                        .at("/result/eventId")
                        .asText())
                .isEqualTo("1");
    }

    private void writeEveryKind() {
        Map<String, String> specs = Map.of(
                "Subscription",
                        "{'types':['order.*'],'subscriber':{'uri':'" + subscriber.url("/new")
                                + "','headers':{'A':'secret'}}}",
                "Broker", "{}",
                "Gateway", "{}",
                "EventType", "{'type':'order.new'}",
                "Schema", "{'uri':'urn:new','schema':{'type':'object'}}");
        specs.forEach((kind, spec) -> {
            JsonNode created = api.call("create" + kind, "", "{'metadata':{'name':'new'},'spec':" + spec + "}", 201);
            JsonNode replaced = api.call("replace" + kind, "new", MediaTypes.JSON, created.toString(), 200);
            api.call("replace" + kind + "s", "", MediaTypes.JSON, "{\"items\":[" + replaced + "]}", 200);
            api.call("patch" + kind, "new", "{'metadata':{'annotations':{'c':'d'}}}", 200);
            JsonNode patched = api.call(
                    "patch" + kind,
                    "new",
                    "application/merge-patch+json",
                    Events.json("{'metadata':{'labels':{'a':'b'}}}"),
                    200);
            assertThat(patched.at("/metadata/labels/a").asText()).isEqualTo("b");
            api.call(
                    "delete" + kind,
                    "new?resourceVersion="
                            + patched.at("/metadata/resourceVersion").asText(),
                    200);
        });
    }

    private List<String> choices(String schema) {
        return document.at("/components/schemas/" + schema + "/enum")
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }

    private static String created(String id) {
        return Events.structured(id, "order.created", "'subject':'k','data':{'n':1}");
    }
}
