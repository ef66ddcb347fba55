package dev.serai.engine.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.StateStore;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisNode;
import dev.serai.testing.RedisSentinel;
import dev.serai.testing.Servers;
import dev.serai.testing.TcpProxy;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tests share their servers, and each leaves them in sync. */
@Tag("slow")
class RedisSentinelLogTest extends LogContract {
    private static RedisSentinel sentinel;

    private final String stream = Servers.uniqueName("events");

    @BeforeAll
    static void startServers(@TempDir Path folder) {
        sentinel = new RedisSentinel(folder);
    }

    @AfterAll
    static void stopServers() {
        sentinel.close();
    }

    @Override
    protected Log open(String bus) {
        return open(bus, sentinel.uri() + "&database=2");
    }

    private Log open(String bus, String uri) {
        return new RedisAdapter()
                .log(bus, "main", EngineSpec.of(new EndpointUri(uri), stream, false), new DefaultCamelContext());
    }

    @Test
    void aSentinelThatIsUnreachableAtFirstIsUsedOnceItAnswers() throws IOException {
        try (TcpProxy proxy = new TcpProxy(sentinel.sentinelPorts().get(0));
                Log log = open("bus", "spring-redis://127.0.0.1:" + proxy.port() + "?sentinelMaster=main");
                Log withMore = open(
                        "bus",
                        "spring-redis://127.0.0.1:" + proxy.port() + "?sentinelMaster=main&nodes=127.0.0.1:"
                                + sentinel.sentinelPorts().get(0))) {
            proxy.cut();
            assertThatThrownBy(log::prepare).isInstanceOf(RuntimeException.class);
            withMore.prepare();
            proxy.mend();
            log.prepare();
            assertThat(log.ends()).isEqualTo(withMore.ends());
        }
    }

    /** With {@code minReplicas: 1}, the bus does not wait for the isolated replica. Its leases and checkpoints go back in time too. */
    @Test
    void anUncleanElectionIsReportedAndDeliveryGoesOn(@TempDir Path folder) throws Exception {
        String name = sentinel.createLog(1);
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus bus = TestBus.ready(
                        folder,
                        Yamls.resource("Engine", "main", sentinel.spec(name) + ", minReplicas: 1")
                                + Yamls.subscription("s", subscriber.url("/s")))) {
            bus.publish(Events.keyed(0, "k"));
            subscriber.awaitRange("/s", 0, 1);

            sentinel.electUncleanly(name, () -> {
                bus.publish(Events.keyed(1, "k"));
                subscriber.awaitRange("/s", 0, 2);
            });

            assertThat(sentinel.texts(name)).hasSize(1);
            await().until(() -> bus.post(Events.keyed(2, "k")).statusCode() == 202);
            await().until(() -> subscriber.ids("/s").contains("2"));
            await().untilAsserted(() -> assertThat(bus.get("/api/resources/v1/engines/main")
                            .at("/status/faults")
                            .toString())
                    .contains("events-lost", "weak-replication", "2 replicas, and minReplicas is 1"));
        }
    }

    @Test
    void appendsAndStateFollowAFailover() {
        append(0, 1);
        log().state().write(Map.of("key", new StateStore.Entry("before", 0)));

        sentinel.failOver(stream);

        await().ignoreExceptions().untilAsserted(() -> append(1, 2));
        assertThat(ids(readAll(log().starts()))).startsWith(0, 1).containsOnly(0, 1);
        assertThat(log().state().write(Map.of("key", new StateStore.Entry("after", 1))))
                .containsExactly("key");
        sentinel.awaitInSync(stream);
    }

    @Test
    void aPlannedFailoverBehindAProxyLosesNoAcknowledgedEvent(@TempDir Path folder) throws Exception {
        try (TcpProxy proxy = new TcpProxy(sentinel.leader(stream).port());
                RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus bus = TestBus.ready(
                        folder,
                        Yamls.engine("spring-redis://127.0.0.1:" + proxy.port())
                                + Yamls.subscription("s", subscriber.url("/s")))) {
            List<String> acknowledged = new ArrayList<>();
            List<String> refusals = new ArrayList<>();
            AtomicInteger next = new AtomicInteger();
            Runnable publish = () -> {
                int id = next.incrementAndGet();
                var response = bus.post(Events.keyed(id, "k"));
                if (response.statusCode() == 202) {
                    acknowledged.add(String.valueOf(id));
                } else {
                    refusals.add(response.statusCode() + " " + response.body());
                }
            };
            publish.run();
            CompletableFuture<Void> failover = CompletableFuture.runAsync(() -> sentinel.failOver(stream));
            await().pollInterval(Duration.ofMillis(10)).until(() -> {
                publish.run();
                return failover.isDone();
            });
            failover.join();
            RedisNode promoted = sentinel.leader(stream);
            proxy.retarget(promoted.port());
            long before = promoted.call(client -> client.xlen("main"));
            await().ignoreExceptions().until(() -> {
                publish.run();
                return promoted.call(client -> client.xlen("main")) > before + 5;
            });

            List<String> stored = new ArrayList<>();
            sentinel.read(
                    "main",
                    body -> stored.add(Events.parse(RedisConnections.text(body)).getId()));
            assertThat(stored).containsAll(acknowledged);
            assertThat(refusals).anyMatch(refusal -> refusal.matches("(?s)503 .*minReplicas.*"));
            await().untilAsserted(() -> assertThat(subscriber.ids("/s")).containsAll(acknowledged));
        }
        sentinel.awaitInSync(stream);
    }
}
