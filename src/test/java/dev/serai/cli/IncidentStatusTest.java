package dev.serai.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.IncidentBus;
import dev.serai.testing.Promtool;
import dev.serai.testing.Publishers;
import dev.serai.testing.Scrape;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The status of a launcher shows each incident, and its metrics fire an alert. The test prints how long each took to show. */
@Tag("slow")
class IncidentStatusTest {
    @TempDir
    Path folder;

    @Test
    void theStatusShowsEachIncidentWithItsReasonAndAnAlertFires() throws Exception {
        ExecutorService watchers = Executors.newCachedThreadPool();
        try (IncidentBus bus = new IncidentBus(folder)) {
            for (IncidentBus.Incident incident : IncidentBus.Incident.values()) {
                awaitState(bus, incident, incident.stateBefore);
            }
            Promtool promtool = new Promtool(folder);
            Scrape healthy = Scrape.of(bus.url().resolve("/metrics"));
            assertThat(healthy.text()).contains("jvm_memory_used_bytes{", "process_cpu_usage ");
            promtool.assertQuiet(healthy);

            Instant causedAt = Instant.now();
            bus.causeAll();

            // Each incident has a thread, because one status may wait for the lost broker.
            Stream.of(IncidentBus.Incident.values())
                    .map(incident -> CompletableFuture.runAsync(
                            () -> {
                                JsonNode status = awaitState(bus, incident, incident.state);
                                System.out.printf(
                                        Locale.ROOT,
                                        "%s: %.1f s, %s%n",
                                        incident,
                                        Duration.between(causedAt, Instant.now())
                                                        .toMillis()
                                                / 1000.0,
                                        status.path("reason").asText());
                                assertThat(status.path("reason").asText()).isNotEmpty();
                                assertThat(Instant.parse(status.path("since").asText()))
                                        .isAfterOrEqualTo(causedAt.truncatedTo(ChronoUnit.SECONDS));
                            },
                            watchers))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(Publishers.get(bus.url().resolve("/readyz")).statusCode())
                    .as("one engine still stores publishes")
                    .isEqualTo(200);

            Scrape broken = Scrape.of(bus.url().resolve("/metrics"));

            Stream.of(IncidentBus.Incident.values())
                    .forEach(incident -> promtool.assertFires(broken, incident.alert, incident.alertLabel));
            assertThat(broken.value("serai_lag_records", "subscription=dead"))
                    .as("lag while a broker is lost")
                    .isNull();
            assertThat(broken.value("serai_engine_losses", "engine=broker")).isNull();
            assertThat(broken.value("serai_dead_letters_waiting")).isNull();
        } finally {
            watchers.shutdownNow();
        }
    }

    private static JsonNode awaitState(IncidentBus bus, IncidentBus.Incident incident, String state) {
        return await(incident + " is " + state)
                .pollInterval(Duration.ofMillis(250))
                .until(
                        () -> bus.status(incident),
                        status -> status.path("state").asText().equals(state));
    }
}
