package dev.serai.metrics;

import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Scrape;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TcpProxy;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    @TempDir
    Path folder;

    @AutoClose
    final RecordingSubscriber subscriber = new RecordingSubscriber();

    @Test
    void aRunningAttemptCountsAgainstTheLimitsAndThenIntoItsNamespacesHistograms() throws Exception {
        CompletableFuture<Integer> reply = new CompletableFuture<>();
        subscriber.answer(call -> reply.join());
        try (TestBus bus = TestBus.ready(folder, subscription("a", subscriber.url("/a"), "", "timeout: 60s"))) {
            bus.publish(Events.keyed(1, "k"));
            await().during(Duration.ofMillis(600))
                    .until(() -> Scrape.of(bus).value("serai_connections_used", "limit=delivery-connections") == 1);
            Scrape running = Scrape.of(bus);
            reply.complete(204);
            assertThat(running.value("serai_memory_used_bytes", "limit=delivery-bytes"))
                    .isPositive();
            assertThat(running.value("serai_memory_limit_bytes", "limit=delivery-bytes"))
                    .isEqualTo(64_000_000);
            assertThat(running.value("serai_memory_limit_bytes", "limit=publish-bytes"))
                    .isPositive();
            assertThat(running.value("serai_connections_used", "limit=connections"))
                    .isPositive();
            assertThat(running.value("serai_publish_duration_seconds_count")).isEqualTo(1);
            assertThat(running.value("serai_attempt_duration_seconds_count")).isZero();

            Scrape done = await().until(
                            () -> Scrape.of(bus), scrape -> scrape.value("serai_delivery_latency_seconds_count") == 1);
            for (String name : List.of("serai_attempt_duration_seconds", "serai_delivery_latency_seconds")) {
                assertThat(done.value(name + "_bucket", "le=0.25")).as(name).isZero();
                assertThat(done.value(name + "_bucket", "le=300.0")).as(name).isEqualTo(1);
                assertThat(done.value(name + "_sum")).as(name).isBetween(0.25, 300.0);
            }
            assertThat(done.value("serai_memory_used_bytes", "limit=delivery-bytes"))
                    .isZero();
            assertThat(done.value("serai_connections_used", "limit=delivery-connections"))
                    .isZero();

            Scrape other = Scrape.of(bus.url().resolve("/metrics?namespace=other"));
            assertThat(other.value("serai_attempt_duration_seconds_count", "namespace=other"))
                    .isZero();
            assertThat(other.text()).doesNotContain("namespace=\"default\"", "jvm_");
        }
    }

    @Test
    void theTableGivesItsDeadLettersAndTheOldestOnesAge() throws Exception {
        subscriber.answer(call -> 400);
        try (TestBus bus = TestBus.ready(folder, subscription("a", subscriber.url("/a")))) {
            assertThat(Scrape.of(bus).value("serai_dead_letters_oldest_age_seconds"))
                    .isZero();
            bus.publish(Events.keyed(1, "k"));
            bus.publish(Events.keyed(2, "k"));
            bus.awaitDeadLetters(2);
            Scrape scrape = await().until(
                            () -> Scrape.of(bus), each -> each.value("serai_dead_letters_oldest_age_seconds") > 0);
            assertThat(scrape.value("serai_dead_letters_waiting")).isEqualTo(2);
            assertThat(scrape.value("serai_delivery_latency_seconds_count")).isZero();
        }
    }

    @Test
    @Tag("slow")
    void sqsGivesItsCountAndWhatIsUnknownHasNoSample() throws Exception {
        subscriber.answer(call -> 400);
        try (TcpProxy proxy = new TcpProxy(SqsServer.shared().port());
                TestBus bus = TestBus.ready(
                        folder,
                        subscription("a", subscriber.url("/a"))
                                + Yamls.resource(
                                        "DeadLetterQueue",
                                        "default",
                                        "uri: '" + SqsServer.uri(Servers.uniqueName("metrics"), proxy.port()) + "'"))) {
            bus.publish(Events.keyed(1, "k"));
            Scrape counted = await().until(
                            () -> Scrape.of(bus),
                            scrape -> Objects.equals(scrape.value("serai_dead_letters_waiting"), 1.0));
            assertThat(counted.value("serai_dead_letters_oldest_age_seconds")).isNull();
            proxy.cut();
            await().until(() -> Scrape.of(bus).value("serai_dead_letters_waiting") == null);
        }
    }

    @Test
    void theHostsRegistryHasTheSameSeriesUntilTheirSubscriptionOrTheBusGoes() throws Exception {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        String kept = subscription("a", subscriber.url("/a"));
        try (TestBus bus =
                new TestBus(folder, kept + subscription("b", subscriber.url("/b"))).set("metrics.interval", "50ms")) {
            bus.context().getRegistry().bind("prometheus", registry);
            bus.context().getRegistry().bind("composite", new CompositeMeterRegistry().add(registry));
            bus.start().awaitReady();
            for (int id = 0; id < 3; id++) {
                bus.publish(Events.keyed(id, "k"));
                double deliveries = 2 * (id + 1);
                await().until(() -> Objects.equals(
                        new Scrape(registry.scrape()).value("serai_delivery_latency_seconds_count"), deliveries));
            }
            await().untilAsserted(() ->
                    assertThat(missingIn(registry, Scrape.of(bus))).isEmpty());

            bus.write(kept);
            await().until(() -> registry.find("serai.attempts").meters().size() == 1);
            assertThat(registry.scrape()).contains("subscription=\"a\"");
            await().until(() -> !registry.scrape().contains("subscription=\"b\""));
        }
        assertThat(registry.getMeters()).isEmpty();
    }

    /** Leaves out the sums, which a timer rounds, and the listener's connections, which a scrape changes. */
    private static Map<String, Double> missingIn(PrometheusMeterRegistry registry, Scrape scrape) {
        Map<String, Double> hosted =
                new Scrape(registry.scrape().replaceAll("\\{bus=\"serai\"}|bus=\"serai\",", "")).series();
        Map<String, Double> missing = new HashMap<>(scrape.series());
        missing.entrySet().removeAll(hosted.entrySet());
        missing.keySet()
                .removeIf(
                        name -> name.contains("_sum{") || name.equals("serai_connections_used{limit=\"connections\"}"));
        return missing;
    }
}
