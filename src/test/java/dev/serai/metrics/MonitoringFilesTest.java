package dev.serai.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.config.parse.ResourceDocument;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.engine.LostRecords;
import dev.serai.health.Health;
import dev.serai.runtime.Bootstrap;
import dev.serai.state.LossLog;
import dev.serai.testing.Events;
import dev.serai.testing.Promtool;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Scrape;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the alerting rules, the dashboard and the manual against the metrics of a running bus. */
@Tag("slow")
class MonitoringFilesTest {
    /** A PromQL expression, and the legend or annotations that name labels of its result. */
    private record Query(String expression, String template) {}

    private static final String METRIC = "\\b((?:serai|jvm|process)_\\w+)";

    /** Prometheus adds the first two, and a host's registry the third. */
    private static final Set<String> COMMON_LABELS = Set.of("job", "instance", "bus");

    @TempDir
    static Path folder;

    private static Promtool promtool;
    private static Scrape healthy;
    private static Scrape afterLoss;

    @BeforeAll
    static void scrapeABus() throws Exception {
        promtool = new Promtool(folder);
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus bus = new TestBus(
                        folder, Yamls.subscription("s", subscriber.url("/s")) + Yamls.feed("uri: 'direct:source'"))) {
            bus.start().awaitReady().publish(Events.keyed(1, "k"));
            healthy = await().until(
                            () -> Scrape.of(bus),
                            scrape -> scrape.value("serai_deliveries_total", "outcome=delivered") == 1
                                    && scrape.value("serai_feed_state") != null
                                    && scrape.value("serai_dead_letter_queue_state") != null
                                    && scrape.value("serai_lag_seconds") != null);
            assertThat(Scrape.of(bus.url().resolve("/metrics?namespace=other")).value("serai_feed_state"))
                    .isNull();

            Log log = Bootstrap.of(bus.context()).bus().admin().engines().get(0).log();
            new LossLog("local", log)
                    .add(
                            log.ends().entrySet().stream()
                                    .limit(1)
                                    .map(end -> new LostRecords(end.getKey(), end.getValue()))
                                    .toList(),
                            Instant.now());
            afterLoss = Scrape.of(bus);
        }
    }

    @Test
    void theRulesPassTheirUnitTests() {
        promtool.run("check", "rules", "--lint-fatal", Promtool.ALERTS.toString());
        promtool.run("test", "rules", "src/test/monitoring/alerts-test.yaml");
    }

    @Test
    void aScrapeFollowsPrometheussFormatAndConventions() {
        promtool.checkMetrics(afterLoss);
    }

    @Test
    void aHealthyBusFiresNoAlertAndALossFiresOne() {
        assertThat(healthy.value("serai_engine_state", "engine=local", "state=available"))
                .isEqualTo(1);
        assertThat(healthy.value("serai_engine_losses")).isZero();
        assertThat(healthy.value("serai_engine_replication_warnings")).isZero();
        promtool.assertQuiet(healthy);
        assertThat(afterLoss.value("serai_engine_losses")).isEqualTo(1);
        promtool.assertFires(afterLoss, "SeraiEngineLostEvents", "engine='local'");
    }

    @Test
    void theDashboardsQueriesParse() throws IOException {
        List<Map<String, String>> rules = dashboardQueries().stream()
                .map(query ->
                        Map.of("record", "query", "expr", query.expression().replace("$__rate_interval", "5m")))
                .toList();
        promtool.run(
                "check",
                "rules",
                "--lint=none",
                promtool.write(new JsonObject(Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))))
                        .encode()));
    }

    @Test
    void everyQueryNamesRealMetricsLabelsAndValues() throws IOException {
        Set<String> series = new HashSet<>(new Scrape(afterLoss.text() + new JvmMetrics().scrape())
                .series()
                .keySet());
        // A gauge that has no sample on this bus is still declared, and a query may then name no label of it.
        series.addAll(groups("# TYPE (\\w+) gauge", afterLoss.text()));
        List<Query> queries = new ArrayList<>(dashboardQueries());
        rules().forEach(rule -> queries.add(
                new Query(rule.path("expr").asText(), rule.path("annotations").toString())));
        queries.removeIf(query -> query.expression().startsWith("up{"));
        assertThat(queries).hasSizeGreaterThan(30);
        queries.forEach(query -> {
            Set<String> labels = new HashSet<>(COMMON_LABELS);
            assertThat(matches(METRIC + "(\\{.*?})?", query.expression()))
                    .isNotEmpty()
                    .allSatisfy(selector -> {
                        String name = selector.group(1);
                        String real = series.stream()
                                .filter(each -> (each + "{").startsWith(name + "{"))
                                .collect(Collectors.joining());
                        assertThat(real).as(name).isNotEmpty();
                        labels.addAll(groups("(\\w+)=\"", real));
                        for (MatchResult matcher : matches("(\\w+)[=!]~?\"(.*?)\"", selector.group())) {
                            String label = matcher.group(1);
                            if (!COMMON_LABELS.contains(label)) {
                                Set<String> values = new HashSet<>(
                                        label.equals("state") ? states(name) : groups(label + "=\"(.*?)\"", real));
                                assertThat(real).contains(label + "=\"");
                                values.add("$" + label);
                                assertThat(values).contains(matcher.group(2).split("\\|", -1));
                            }
                        }
                    });
            groups("(?:by|without|on) \\((.*?)\\)", query.expression())
                    .forEach(list -> assertThat(labels).contains(list.split(", ", -1)));
            assertThat(groups("(?:\\{\\{|\\$labels\\.)(\\w+)", query.template()))
                    .isSubsetOf(labels);
        });
    }

    @Test
    void theManualHasEveryMetricAndEveryAlert() throws IOException {
        String manual = Files.readString(Path.of("docs/monitoring.md"));
        assertThat(Set.copyOf(groups("`(serai_\\w+)`", manual)))
                .containsExactlyInAnyOrderElementsOf(groups("# TYPE (\\w+)", afterLoss.text()));
        assertThat(groups("\\| `(Serai\\w+)`", manual))
                .containsExactlyElementsOf(
                        rules().map(rule -> rule.path("alert").asText()).toList());
    }

    private static List<String> states(String metric) {
        return metric.equals("serai_state")
                ? Stream.of(SubscriptionStatus.State.values())
                        .map(SubscriptionStatus.State::label)
                        .toList()
                : Stream.of(Health.State.values()).map(Health.State::label).toList();
    }

    private static Stream<JsonNode> rules() {
        return ResourceDocument.read(List.of(Promtool.ALERTS))
                .get(0)
                .trees()
                .get(0)
                .at("/groups/0/rules")
                .valueStream();
    }

    private static List<Query> dashboardQueries() throws IOException {
        JsonNode dashboard = Events.tree(Files.readString(Path.of("config/monitoring/dashboard.json")));
        return Stream.concat(
                        dashboard.findParents("expr").stream()
                                .map(target -> new Query(
                                        target.get("expr").asText(),
                                        target.get("legendFormat").asText())),
                        matches(
                                        "label_values\\((.*), (\\w+)\\)",
                                        String.join("\n", dashboard.findValuesAsText("query")))
                                .stream()
                                .map(variable -> new Query(variable.group(1), "{{" + variable.group(2) + "}}")))
                .toList();
    }

    private static List<MatchResult> matches(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results().toList();
    }

    private static List<String> groups(String regex, String text) {
        return matches(regex, text).stream().map(match -> match.group(1)).toList();
    }
}
