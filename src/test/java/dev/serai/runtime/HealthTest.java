package dev.serai.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.NatsServer;
import dev.serai.testing.TcpProxy;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.health.HealthCheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The probes of a bus, and the status of its engines, feeds and dead-letter queue. */
class HealthTest {
    private static final String RESOURCES = "/api/resources/v1/";

    @TempDir
    Path folder;

    @Test
    void theImplicitEngineAndQueueHaveAStatus() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            assertThat(bus.get(RESOURCES + "engines/local").at("/status/state").asText())
                    .isEqualTo("available");
            await().untilAsserted(() -> assertThat(
                            Cli.on(bus.url(), "get", "deadletterqueues").out())
                    .containsPattern("table +serai:table +available +20"));
        }
    }

    @Test
    @Tag("slow")
    void whileTheOnlyBrokerHangsTheBusIsAliveButNotReady() throws Exception {
        NatsServer nats = NatsServer.shared();
        try (TcpProxy proxy = new TcpProxy(nats.port());
                TestBus bus = TestBus.ready(
                        folder,
                        Yamls.engine("nats:" + nats.createLog(1) + "?servers=127.0.0.1:" + proxy.port())
                                + Yamls.subscription("s", "log:s"))) {
            HealthCheck check =
                    bus.context().getRegistry().lookupByNameAndType("serai-health-check", HealthCheck.class);
            proxy.stall();

            assertThat(await().until(() -> bus.call("/readyz", null), response -> response.statusCode() == 503)
                            .body())
                    .contains("the engine main is unavailable");
            assertThat(check.call().getState()).isEqualTo(HealthCheck.State.DOWN);
            JsonNode engine = bus.get(RESOURCES + "engines/main").get("status");
            assertThat(engine.fieldNames()).toIterable().containsExactly("state", "since", "reason");
            assertThat(bus.status("s").get("state").asText()).isEqualTo("unknown");
            assertThat(bus.status("s").get("stream").fieldNames()).toIterable().containsExactly("partitions");
            assertThat(bus.call("/metrics", null).body()).doesNotContain("serai_lag_records{", "serai_lag_seconds{");
            for (int second = 0; second < 100; second++) {
                Bootstrap.of(bus.context()).bus().health().observe();
                assertThat(bus.call("/healthz", null).body()).doesNotContain("reader");
            }

            proxy.mend();
            await().until(() -> bus.call("/readyz", null).statusCode() == 200);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "deliver, serai:deliver, 1, a delivery loop",
        "dispatch, serai:route, 1, the reader of the engine local",
        "dispatch, serai:route, 2, the reader of the engine local"
    })
    void aStepThatNeverReturnsFailsTheLivenessProbe(String route, String before, String shards, String stuck)
            throws Exception {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        try (TestBus bus = new TestBus(folder, Yamls.subscription("s", "log:s"))
                .set("delivery.shards", shards)
                .step(route, before, exchange -> {
                    entered.complete(null);
                    released.join();
                })) {
            BusHealth health =
                    Bootstrap.of(bus.start().awaitReady().context()).bus().health();
            bus.publish(Events.keyed(0, "k"));
            entered.join();
            try {
                await().pollInterval(Duration.ofMillis(2)).until(() -> {
                    health.observe();
                    return bus.call("/healthz", null).body().contains(stuck + " has been stuck");
                });
            } finally {
                released.complete(null);
            }
            await().until(() -> bus.call("/healthz", null).statusCode() == 200);
        }
    }
}
