package dev.serai.config.compile;

import static dev.serai.testing.Yamls.engine;
import static dev.serai.testing.Yamls.resource;
import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.model.Finding;
import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.event.Event;
import dev.serai.testing.Events;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompilationTest {
    private static final String VALID_SUBSCRIPTION = """
            apiVersion: serai.dev/v1
            kind: Subscription
            metadata:
              name: billing
            spec:
              types: ["order.*"]
              filters:
                - prefix: {subject: eu-}
              ordering: strict
              subscriber:
                uri: http://127.0.0.1:9000/hook
                timeout: PT5S
            """;

    private final CamelContext context = new DefaultCamelContext();

    @TempDir
    Path folder;

    @Test
    void defaultsAreThoseOfTheManual() {
        Catalog catalog = compile(subscription("s", "log:a")).catalog();
        Subscription subscription = catalog.subscriptions().get(0);
        assertThat(catalog.engines()).extracting(Engine::name).containsExactly("local");
        assertThat(subscription.start()).isEqualTo(StartPosition.NEW_EVENTS);
        assertThat(subscription.spec().ordering()).isEqualTo(SubscriptionSpec.Ordering.KEY);
        assertThat(subscription.spec().concurrency()).isEqualTo(16);
        assertThat(subscription.subscriber().timeout()).isEqualTo(Duration.ofSeconds(30));
        assertThat(subscription.retryPolicy())
                .isEqualTo(new RetryPolicy(
                        3,
                        null,
                        new RetryPolicy.Backoff(
                                RetryPolicy.Backoff.Type.EXPONENTIAL, Duration.ofSeconds(1), 2, Duration.ofHours(1)),
                        new RetryPolicy.CircuitBreaker(10, Duration.ofSeconds(10), Duration.ofHours(24))));
    }

    @Test
    void theDefaultRetryPolicyHasTheDefaultOfEveryField() {
        Catalog catalog = compile(subscription("s", "log:a", "", "retryPolicy: {circuitBreaker: {}}"))
                .catalog();

        assertThat(catalog.subscriptions().get(0).retryPolicy()).isEqualTo(RetryPolicy.DEFAULT);
    }

    @Test
    void anExplicitRetryPolicyHasACircuitBreakerOnlyIfItSetsOne() {
        Catalog catalog = compile(subscription("s", "log:a", "", "retryPolicy: {maxAttempts: 5}"))
                .catalog();
        assertThat(catalog.subscriptions().get(0).retryPolicy().circuitBreaker())
                .isNull();
    }

    @Test
    void encodingLineEndsAndCaseDoNotChangeWhatAFileMeans() throws IOException {
        List<Subscription> clean = compile(VALID_SUBSCRIPTION).catalog().subscriptions();
        List<byte[]> variants = List.of(
                ("\uFEFF" + VALID_SUBSCRIPTION.replace("\n", "\r\n")).getBytes(UTF_8),
                VALID_SUBSCRIPTION.getBytes(UTF_16),
                ("\n# a comment\n---\n" + VALID_SUBSCRIPTION.replace("\n", "  \n\n") + "---\n").getBytes(UTF_8),
                VALID_SUBSCRIPTION
                        .replace("strict", "Strict")
                        .replace("kind: S", "Kind: s")
                        .replace("subject", "Subject")
                        .replace("PT5S", "5s")
                        .getBytes(UTF_8),
                VALID_SUBSCRIPTION
                        .replace("[\"order.*\"]", "order.*")
                        .replace("apiVersion: serai.dev/v1\n", "")
                        .getBytes(UTF_8));
        for (byte[] variant : variants) {
            Files.write(folder.resolve("bus.yaml"), variant);
            assertThat(compile().findings()).isEmpty();
            assertThat(compile().catalog().subscriptions())
                    .usingRecursiveComparison()
                    .ignoringFields("spec.filters", "filterDefinition")
                    .isEqualTo(clean);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2027-01-02T10:15:00Z",
                "2027-01-02t10:15z",
                "2027-01-02 11:15:00 +0100",
                "2027-01-02 05:15:00.000-05",
                "2027-01-02 10:15 UTC"
            })
    void aTimeMayBeSpelledInTheUsualWays(String time) {
        assertThat(compile(subscription("s", "log:a", "stream: {since: '" + time + "'}", ""))
                        .catalog()
                        .subscriptions()
                        .get(0)
                        .start())
                .isEqualTo(new StartPosition.Since(Instant.parse("2027-01-02T10:15:00Z")));
    }

    @Test
    void jsonMayHoldSeveralResourcesAndBeIndentedWithTabs() throws IOException {
        String one =
                "\t{\n\t\t'kind': 'Subscription', 'metadata': {'name': '%s'},\n\t\t'spec': {'subscriber': {'uri': 'http:\\/\\/127.0.0.1\\/a'}}\n\t}";
        Files.writeString(
                folder.resolve("a.JSON"), Events.json("[\n" + one.formatted("a") + ",\n" + one.formatted("b") + "\n]"));
        Files.writeString(folder.resolve(".a.yaml"), "an editor's copy");
        Files.writeString(folder.resolve("notes.txt"), "no resource");
        assertThat(compile().catalog().subscriptions())
                .extracting(Subscription::name)
                .containsExactly("a", "b");
    }

    @Test
    void everyProblemIsReportedAtOnceWithFileLineFieldAndRemedy() {
        String file = folder.resolve("bus.yaml").toString();
        Compilation compilation = compile(VALID_SUBSCRIPTION
                .replace("ordering: strict", "ordering: fifo\n  timeout: PT1S")
                .replace("uri:", "url:")
                .replace("- prefix", "- xpath"));
        assertThat(compilation.catalog()).isNull();
        assertThat(compilation.findings().stream().map(Finding::toString))
                .containsExactly(
                        file
                                + ":8: error: spec.filters[0].xpath: unknown field; the fields here are exact, prefix, suffix, all, any, not, sql, payload, pattern",
                        file + ":9: error: spec.ordering: must be one of key, strict, none, not 'fifo'",
                        file + ":10: error: spec.timeout: unknown field; it belongs at spec.subscriber.timeout",
                        file + ":11: error: spec.subscriber.uri: missing; this field is required",
                        file + ":12: error: spec.subscriber.url: unknown field; did you mean uri?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            log:a|types: []||spec.types|no event would match
            log:a|types: [a.*.b]||spec.types[0]|single *
            log:a|types: ||spec.types|has no value
            log:a|filters: [{}]||spec.filters[0]|exactly one dialect
            log:a|filters: [{exact: {a: b}, prefix: {a: b}}]||spec.filters[0]|exactly one dialect
            log:a|filters: [{any: []}]||spec.filters[0].any|at least one
            log:a|filters: [{not: {exact: {}}}]||spec.filters[0].not.exact|needs an attribute
            log:a|filters: [{exact: {data.total: 5}}]||spec.filters[0].exact.data.total|does not look into data
            log:a|filters: [{prefix: {subject: ""}}]||spec.filters[0].prefix.subject|empty
            log:a|concurrency: 0||spec.concurrency|from 1 to 10000
            log:a|concurrency: 1.5||spec.concurrency|whole number
            log:a|stream: {offset: 0, since: 1h}||spec.stream|both
            log:a|stream: {since: 01/02/2027}||spec.stream.since|2027-01-02T10:15:00Z
            log:a|ordering: key, ordering: none||spec.ordering|twice
            log:a||timeout: 30|spec.subscriber.timeout|PT30S
            log:a||retryPolicy: {statusCodes: [200]}|spec.subscriber.retryPolicy.statusCodes[0]|from 300 to 599
            http://127.0.0.1/||headers: {Host: a}|spec.subscriber.headers.Host|set by Serai
            http://127.0.0.1/||headers: {A: "b\\r\\nc: d"}|spec.subscriber.headers.A|one line
            http://127.0.0.1/||headers: {A: "{{env:SERAI_NOT_SET}}"}|spec.subscriber.headers.A|has no value
            http:///path|||spec.subscriber.uri|needs a host
            http://127.0.0.1:99999/|||spec.subscriber.uri|port
            http://127.0.0.1/a b|||spec.subscriber.uri|not a valid URL
            127.0.0.1:9000/hook|||spec.subscriber.uri|http://host/path
            nowhere:a|||spec.subscriber.uri|no Camel component
            log:a?colour=red|||spec.subscriber.uri|no option colour
            kafka:a|||spec.subscriber.uri|brokers=
            kafka:a,b?brokers=127.0.0.1:1|||spec.subscriber.uri|one topic
            nats:a.*?servers=127.0.0.1:1|||spec.subscriber.uri|without wildcards
            nats:a|||spec.subscriber.uri|servers=
            spring-redis://127.0.0.1:1|||spec.subscriber.uri|channels={type}
            spring-redis://127.0.0.1:1?channels=a&command=FLUSHALL|||spec.subscriber.uri|remove the option command
            spring-redis://127.0.0.1:1?channels=a||mode: binary|spec.subscriber.mode|lose the attributes
            spring-redis://127.0.0.1:1?stream=a||headers: {A: b}|spec.subscriber.headers|no headers
            http://{type}.example/|||spec.subscriber.uri|choose the host
            file:out||mode: binary|spec.subscriber.mode|lose the attributes
            """)
    void aWrongSubscriptionIsAnError(String uri, String spec, String subscriber, String field, String text) {
        assertThat(compile(subscription("s", uri, requireNonNullElse(spec, ""), requireNonNullElse(subscriber, "")))
                        .findings())
                .singleElement()
                .satisfies(finding -> assertThat(finding.toString()).contains(":5: error: " + field + ": ", text));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            Engine|rabbitmq:a||spec.uri|must be local, or an address
            Engine|kafka:a b?brokers=h:1||spec.uri|letters, digits
            Engine|kafka:a.*?brokers=h:1||spec.uri|topicIsPattern=true
            Engine|kafka:a(?brokers=h:1&topicIsPattern=true||spec.uri|no regular expression
            Engine|kafka:a,b?brokers=h:1|types: [a]|spec.types|nothing can be published
            Engine|kafka:a?brokers=h:1|retention: 1d|spec.retention|for local and Redis
            Engine|kafka:a?brokers=h:1|stream: a|spec.stream|for NATS and Redis
            Engine|kafka:a?brokers=h:1|partitions: 4|spec.partitions|for NATS and Redis
            Engine|local|partitions: 4|spec.partitions|for NATS and Redis
            Engine|spring-redis://h:1|partitions: 0|spec.partitions|32
            Engine|spring-redis://h:1|partitions: 33|spec.partitions|32
            Engine|nats:{type}?servers=h:1|stream: a, partitions: 2|spec.uri|none for further partitions
            Engine|nats:{type}?servers=h:1||spec.uri|every subject
            Engine|nats:a?servers=h:1|stream: a.b|spec.uri|name of its stream
            Engine|nats:a?servers=h:1&colour=red||spec.uri|no option colour
            Engine|aws2-kinesis:{type}?region=eu-west-1||spec.uri|one stream
            Engine|aws2-kinesis:a?region=eu-west-1|format: binary|spec.format|needs headers
            Engine|aws2-kinesis:a?dynamoDbEndpoint=h:1||spec.uri|must be a URL
            Engine|aws2-kinesis:a?uriEndpointOverride=http://h:1||spec.uri|overrideEndpoint=true
            Engine|spring-redis://me:hunter2@h:1/2||spec.uri|as options
            Engine|spring-redis://h:1?database=two||spec.uri|must be a number
            Engine|spring-redis://h:1?channels=a||spec.uri|with a Feed
            Engine|local|format: native|spec.format|structured
            Engine|local|defaults: {type: ''}|spec.defaults|empty value
            Feed|nowhere:a||spec.uri|no Camel component
            Feed|kafka:a||spec.uri|brokers=
            Feed|kafka:{type}?brokers=h:1||spec.uri|a pattern or a wildcard
            Feed|nats:a,b?servers=h:1||spec.uri|one subject
            Feed|spring-redis://h:1||spec.uri|needs channels
            Feed|spring-redis://h:1?channels=a&command=GET||spec.uri|SUBSCRIBE
            Feed|file:in|stream: a|spec.stream|for NATS and Redis
            """)
    void aWrongEngineOrFeedIsAnError(String kind, String uri, String more, String field, String text) {
        assertThat(compile(resource(kind, "a", "uri: '" + uri + "', " + requireNonNullElse(more, "")))
                        .findings())
                .singleElement()
                .satisfies(finding -> assertThat(finding.toString())
                        .contains(":5: error: " + field + ": ", text)
                        .doesNotContain("hunter2"));
    }

    @Test
    void wrongResourcesOfOtherKindsAreErrors() {
        assertThat(messages(engine("local") + engine("local"))).contains("this name is taken at");
        assertThat(messages(resource("Engine", "../up", "uri: local"))).contains("metadata.name: must be 1 to 63");
        assertThat(messages(resource("Subscripton", "a", ""))).contains("did you mean Subscription?");
        assertThat(messages(resource("DeadLetterQueue", "a", "uri: 'log:a'"))).contains("must be an SQS queue");
        assertThat(messages(VALID_SUBSCRIPTION.replace("serai.dev/v1", "serai.dev/v2")))
                .contains("must be serai.dev/v1");
        assertThat(messages("kind: [\n")).contains("not valid YAML");
    }

    @Test
    void aQueueWithoutCredentialsUsesTheDefaultAwsProvider() {
        assertThat(compile(resource("DeadLetterQueue", "a", "uri: 'aws2-sqs:letters?region=eu-west-1'"))
                        .findings())
                .isEmpty();
    }

    @Test
    void secretsStayOutOfFindings() {
        context.getPropertiesComponent().addOverrideProperty("secret", "hunter2-secret");
        assertThat(messages(subscription("a", "http://me:{{secret}}@127.0.0.1/")
                                + subscription("b", "log:a?pasword={{secret}}")
                                + subscription("c", "log:a?showAll={{secret}}")
                                + subscription("d", "http://127.0.0.1/?token={{secret}} x")
                                + subscription("e", "log:a", "concurrency: '{{secret}}'", ""))
                        .lines())
                .hasSize(5)
                .noneMatch(line -> line.contains("hunter2"));
    }

    @Test
    void aliasesThatNeverEndAreRefused() {
        assertThat(messages(subscription("s", "log:a", "filters: &f [{any: *f}, {all: *f}]", "")))
                .contains("too large or nests too deep");
        assertThat(messages("a: " + "[".repeat(100_000))).containsAnyOf("nests too deep", "not valid YAML");
    }

    @Test
    void theErrorForTooManySubscriptionsNamesTheSetting() {
        Yamls.write(folder, subscription("a", "log:a") + subscription("b", "log:a"));
        assertThat(Compilation.of(List.of(folder), context, Finding.Severity.ERROR, 1)
                        .findings()
                        .toString())
                .contains("serai.limits.subscriptions");
    }

    @Test
    void eventsReachOnlyTheSubscriptionsOfTheirNamespace() {
        Catalog catalog = compile(subscription("s", "log:a") + subscription("s, namespace: blue", "log:a"))
                .catalog();
        Event event = Events.parse(Events.structured("1", "t", ""));
        assertThat(catalog.match(event).all()).extracting(Subscription::key).containsExactly("default/s");
        assertThat(catalog.match(event.with(Event.NAMESPACE, "blue")).all())
                .extracting(Subscription::key)
                .containsExactly("blue/s");
        assertThat(catalog.match(event.with(Event.NAMESPACE, "red")).all()).isEmpty();
    }

    @Test
    void theFirstEngineWhoseTypesMatchTakesAnEventAndTheFirstWithoutTypesTheRest() {
        Catalog catalog = compile(resource("Engine", "archive", "uri: local, readOnly: true")
                        + resource("Engine", "rest", "uri: local")
                        + resource("Engine", "orders", "uri: local, types: [order.*]")
                        + resource("Engine", "paid", "uri: local, types: [order.paid]"))
                .catalog();
        assertThat(catalog.engineFor(Events.parse(Events.structured("1", "order.paid", "")))
                        .name())
                .isEqualTo("orders");
        assertThat(catalog.engineFor(Events.parse(Events.structured("1", "user.made", "")))
                        .name())
                .isEqualTo("rest");
    }

    private String messages(String yaml) {
        return compile(yaml).findings().stream().map(Finding::toString).collect(Collectors.joining("\n"));
    }

    private Compilation compile(String yaml) {
        Yamls.write(folder, yaml);
        return compile();
    }

    private Compilation compile() {
        return Compilation.of(List.of(folder), context, Finding.Severity.ERROR, 100);
    }
}
