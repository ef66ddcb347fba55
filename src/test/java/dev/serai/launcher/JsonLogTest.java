package dev.serai.launcher;

import static dev.serai.testing.Yamls.QUICK_RETRIES;
import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Yamls;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class JsonLogTest {
    private static final String TRACE = "a".repeat(32);

    private final int port = ChildProcess.freePort();

    @TempDir
    Path folder;

    @Test
    void everyLineIsOneObjectAndTheLinesAboutAnEventHaveItsTrace() {
        String hostile = "{}\n{\"level\":\"ERROR\"}\u2028\u009b\u00e9";
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                ChildProcess bus = run(
                                subscription("s", subscriber.url("/s"), "", QUICK_RETRIES)
                                        + subscription(
                                                "log", "log:heard?skipBodyLineSeparator=false", "", "mode: binary"),
                                // The collector is absent, which the SDK reports through java.util.logging.
                                Map.of(
                                        "SERAI_LOG_FORMAT",
                                        "json",
                                        "OTEL_EXPORTER_OTLP_ENDPOINT",
                                        "http://127.0.0.1:" + ChildProcess.freePort(),
                                        "OTEL_BSP_SCHEDULE_DELAY",
                                        "50",
                                        "OTEL_JAVA_EXPORTER_OTLP_RETRY_DISABLED",
                                        "true"))
                        .awaitOutput("is ready")) {
            subscriber.answer(call -> 400);
            Publishers.post(
                    URI.create("http://127.0.0.1:" + port),
                    hostile.getBytes(UTF_8),
                    "ce-specversion",
                    "1.0",
                    "ce-id",
                    "1",
                    "ce-source",
                    "/s",
                    "ce-type",
                    "t",
                    "content-type",
                    "text/plain",
                    "traceparent",
                    "00-" + TRACE + "-" + "b".repeat(16) + "-01");
            bus.awaitOutput("dead-lettered")
                    .awaitOutput("heard")
                    .awaitOutput("ConnectException")
                    .stop();

            List<JsonNode> lines = lines(bus);
            assertThat(bus.output()).isASCII();
            assertThat(line(lines, "is ready").has("trace_id")).isFalse();
            assertThat(List.of(line(lines, "will be retried"), line(lines, "dead-lettered"), line(lines, hostile)))
                    .allMatch(line -> line.path("trace_id").asText().equals(TRACE))
                    .extracting(line -> line.path("level").asText())
                    .containsExactly("WARN", "WARN", "INFO");
            assertThat(line(lines, "Failed to export").path("exception").asText())
                    .contains("ConnectException", "\n\tat ");
        }
    }

    @Test
    void aFailedStartIsLoggedAsJsonAndTheLevelOptionsApply() {
        try (ChildProcess bus = run(
                subscription("s", "log:a", "ordering: up", ""),
                Map.of("JAVA_OPTS", "-Dserai.log.format=json -Dorg.slf4j.simpleLogger.log.dev.serai=debug"))) {
            assertThat(bus.awaitExit()).isOne();
            assertThat(line(lines(bus), "spec.ordering").path("level").asText()).isEqualTo("ERROR");
            assertThat(line(lines(bus), "The command failed").path("level").asText())
                    .isEqualTo("DEBUG");
        }
    }

    @Test
    void anUnknownFormatStopsTheStart() {
        try (ChildProcess bus = run("", Map.of("SERAI_LOG_FORMAT", "xml"))) {
            assertThat(bus.awaitExit()).isOne();
            assertThat(bus.output()).isEqualTo("serai: serai.log.format must be text or json, not 'xml'\n");
        }
    }

    private ChildProcess run(String resources, Map<String, String> environment) {
        return ChildProcess.bus(folder, Yamls.write(folder.resolve("config"), resources), port, environment);
    }

    private static List<JsonNode> lines(ChildProcess bus) {
        List<JsonNode> lines = bus.output().lines().map(Events::tree).toList();
        assertThat(lines).allSatisfy(line -> {
            assertThat(line.path("time").asText()).matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z");
            assertThat(line.path("logger").asText()).isNotEmpty();
        });
        return lines;
    }

    private static JsonNode line(List<JsonNode> lines, String text) {
        return lines.stream()
                .filter(line -> line.path("message").asText().contains(text))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no line has " + text + " in " + lines));
    }
}
