package dev.serai.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs short campaigns of the kind that {@code make chaos} runs. */
@Tag("slow")
class ChaosTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"local, kill full-disk rewind subscriber-flaps", "redis, rebalance broker-restart postgres-outage edit"
    })
    void theDeliveryGuaranteesHoldUnderFaults(String engine, String faults) throws Exception {
        Campaign.Result result = new Campaign(
                        engine, 1, 4, 5000, 2500, List.of(faults.split(" ", -1)), Duration.ofSeconds(60))
                .run(folder);

        assertThat(result.passed()).as("%s", result).isTrue();
        assertThat(result.findings().deadLetters).isPositive();
        assertThat(result.findings().explanations).isPositive();
    }

    @Test
    void theCheckerFindsTheEventsLostWhenThePublishRouteAcknowledgesEarly() throws Exception {
        Path routes = Files.createDirectories(folder.resolve("routes"));
        Files.writeString(routes.resolve("publish.yaml"), """
                - route:
                    id: serai-publish
                    from:
                      uri: direct:serai-publish
                      steps:
                        - to: serai:normalize
                        - to: serai:admit
                        - setProperty: {name: told, simple: "${exchangeProperty.SeraiWork.succeeded('ENQUEUED')}"}
                        - to: seda:later?waitForTaskToComplete=Never
                - from:
                    uri: seda:later
                    steps:
                      - delay: {constant: "200", asyncDelayed: false}
                      - to: serai:append
                """);

        Campaign.Result result = new Campaign("local", 1, 1, 1, 2500, List.of("kill"), Duration.ofSeconds(3))
                .run(folder, "--routes", routes.toString());

        assertThat(result.findings().breaches()).containsOnlyKeys(Findings.Breach.LOST);
        assertThat(result.findings().deliveries).isPositive();
    }
}
