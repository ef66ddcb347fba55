package dev.serai.engine.nats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import dev.serai.testing.BrokerCluster.Node;
import dev.serai.testing.Events;
import dev.serai.testing.NatsCluster;
import dev.serai.testing.Servers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The engine contract, and the failure of single nodes, on three NATS servers. */
@Tag("slow")
class NatsClusterTest extends LogContract {
    private static NatsCluster cluster;

    private final String stream = cluster.createLog(1);

    @BeforeAll
    static void startCluster(@TempDir Path folder) throws IOException {
        cluster = new NatsCluster(folder);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @Override
    protected Log open(String bus) {
        return open(bus, cluster.engine(stream));
    }

    @Test
    void onlyOneOfTwoSimultaneousWritesOfAKeySucceeds() {
        try (Log other = open("bus")) {
            other.prepare();
            for (int version = 0; version < 50; version++) {
                var entry = Map.of("key", new StateStore.Entry("value", version));
                var theirs = CompletableFuture.supplyAsync(() -> other.state().write(entry));
                assertThat(log().state().write(entry).size() + theirs.join().size())
                        .isOne();
            }
        }
    }

    @Test
    void clientsLeaveAnIsolatedLeaderAndBelieveNoneOfItsStaleAnswers(@TempDir Path folder) throws Exception {
        String copies = cluster.createLog(1);
        String core = Servers.uniqueName("core");
        Node leader = cluster.leader(stream);
        String resources = Yamls.engine(uri(stream, leader))
                + Yamls.feed("uri: '" + uri(core, leader) + "'")
                + Yamls.subscription(
                        "copy",
                        uri(copies, leader) + "&jetstreamEnabled=true",
                        "",
                        "mode: structured, " + Yamls.QUICK_RETRIES);
        try (Log pinned = open("other", EngineSpec.of(new EndpointUri(uri(stream, leader)), stream, false));
                TestBus bus = TestBus.ready(folder, resources)) {
            pinned.prepare();
            bus.publish(Events.keyed(0, "k"));
            await().until(() -> !cluster.texts(copies).isEmpty());

            leader.isolate();
            try {
                cluster.awaitAvailable(stream);
                cluster.write(stream, Events.keyed(1, "k"));
                assertThat(await().ignoreExceptions().until(pinned::ends, Objects::nonNull))
                        .containsEntry(stream, Position.of(3));

                await().until(() -> bus.post(Events.keyed(2, "k")).statusCode() == 202);
                cluster.closeRoutes(leader);
                cluster.call(client -> await().pollInterval(Duration.ofMillis(500))
                        .ignoreExceptions()
                        .until(() -> {
                            client.publish(core, Events.keyed(3, "k").getBytes(UTF_8));
                            return ids(readAll(pinned, pinned.starts())).contains(3);
                        }));
                await().untilAsserted(() -> assertThat(cluster.texts(copies))
                        .extracting(text -> Events.parse(text).getId())
                        .containsOnlyOnce("0")
                        .contains("1", "2", "3"));
                assertThat(bus.status("copy").at("/stream/fault/detail").asText())
                        .isEmpty();
                assertThat(pinned.takeLosses()).isEmpty();
            } finally {
                leader.reconnect();
            }
        }
        cluster.awaitInSync(stream);
    }

    @Test
    void whileANodeIsFrozenNoReadFails() {
        append(0, 1);
        log().state().write(Map.of("key", new StateStore.Entry("value", 0)));
        Node leader = cluster.leader(stream);
        Node frozen = cluster.nodes().stream()
                .filter(node -> !node.equals(leader))
                .findFirst()
                .orElseThrow();
        frozen.freeze();
        try {
            cluster.awaitAvailable(stream);
            // The server places each consumer on a random replica.
            for (int attempt = 0; attempt < 10; attempt++) {
                try (Log reader = open("bus", EngineSpec.of(new EndpointUri(uri(stream, leader)), stream, false))) {
                    reader.prepare();
                    assertThat(reader.state().read("")).containsOnlyKeys("key");
                    assertThat(ids(readAll(reader, reader.positionsAt(Instant.EPOCH))))
                            .containsExactly(0);
                }
            }
        } finally {
            frozen.thaw();
        }
        cluster.awaitInSync(stream);
    }

    @Test
    void streamsThatAreCreatedWhileANodeIsDownEndWithThreeReplicas() {
        String name = cluster.createLog(2);
        Node down = cluster.nodes().get(0);
        try (Log log = open("bus", cluster.engine(name))) {
            cluster.shutDown(down);
            try {
                await().ignoreExceptions().untilAsserted(log::prepare);
                log.append(List.of(event(0, "k"))).join();
                assertThat(log.replicationWarnings())
                        .hasSize(3)
                        .allMatch(warning -> warning.contains("has 2 replicas"));
            } finally {
                down.start();
            }
            await().ignoreExceptions().until(() -> log.replicationWarnings().isEmpty());
            cluster.awaitInSync(name);
            assertThat(ids(readAll(log, log.starts()))).containsExactly(0);
        }
    }

    @Test
    void aWeakerStreamIsReportedAndLeftAsItIs() {
        assertThat(log().replicationWarnings()).isEmpty();
        String weak = cluster.createStream(settings -> settings.replicas(1));
        try (Log log = open("bus", cluster.engine(weak))) {
            log.prepare();
            assertThat(log.replicationWarnings())
                    .satisfiesExactly(
                            warning -> assertThat(warning).contains("nats stream edit " + weak + " --replicas 3"),
                            warning -> assertThat(warning)
                                    .contains("nats stream edit KV_serai-" + weak + " --replicas 3"));
        }
    }

    /** Returns an address that names only one node. */
    private static String uri(String subject, Node node) {
        return "nats:" + subject + "?servers=127.0.0.1:"
                + cluster.clientProxies().get(cluster.nodes().indexOf(node)).port();
    }

    private static Log open(String bus, EngineSpec spec) {
        return new NatsAdapter().log(bus, spec.stream(), spec, new DefaultCamelContext());
    }
}
