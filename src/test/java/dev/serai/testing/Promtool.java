package dev.serai.testing;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs Prometheus's {@code promtool}. Each method fails with the program's output unless the program succeeds. */
public record Promtool(Path folder) {
    public static final Path ALERTS = Path.of("config/monitoring/alerts.yaml").toAbsolutePath();

    /** This is longer than any rule waits. */
    private static final int MINUTES = 20;

    public void run(String... arguments) {
        execute(Stream.concat(Stream.of(Servers.promtool()), Stream.of(arguments))
                .toList());
    }

    public void checkMetrics(Scrape scrape) {
        execute(List.of("sh", "-c", "exec \"$0\" check metrics < \"$1\"", Servers.promtool(), write(scrape.text())));
    }

    /** Checks that a shipped alert fires if the scraped situation lasts. {@code matchers} are PromQL label matchers for the alert. */
    public void assertFires(Scrape scrape, String alert, String matchers) {
        test(
                scrape,
                "count(ALERTS{alertstate='firing',alertname='" + alert + "'," + matchers + "})",
                List.of(Map.of("labels", "{}", "value", 1)));
    }

    /** Checks that no shipped alert would even be pending. */
    public void assertQuiet(Scrape scrape) {
        test(scrape, "count_over_time(ALERTS[" + MINUTES + "m])", List.of());
    }

    /** Writes a new file, and returns its path. */
    public String write(String text) {
        try {
            return Files.writeString(Files.createTempFile(folder, "promtool", ".txt"), text)
                    .toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Each gauge keeps its value, and each counter grows by its value every minute. */
    private void test(Scrape scrape, String query, List<?> expected) {
        List<Map<String, String>> input = scrape.series().entrySet().stream()
                .filter(series -> series.getKey().startsWith("serai_"))
                .map(series -> {
                    String value = BigDecimal.valueOf(series.getValue()).toPlainString();
                    String step = series.getKey().matches("\\w+_(total|bucket|count|sum)\\b.*") ? value : "0";
                    return Map.of("series", series.getKey(), "values", value + "+" + step + "x" + MINUTES);
                })
                .toList();
        Map<String, Object> test = Map.of(
                "interval",
                "1m",
                "input_series",
                input,
                "promql_expr_test",
                List.of(Map.of("expr", query, "eval_time", MINUTES + "m", "exp_samples", expected)));
        run(
                "test",
                "rules",
                write(new JsonObject(Map.of("rule_files", List.of(ALERTS.toString()), "tests", List.of(test)))
                        .encode()));
    }

    private void execute(List<String> command) {
        new ChildProcess(command, Map.of(), Servers.scratch(folder, "promtool").resolve("output.log")).awaitSuccess();
    }
}
