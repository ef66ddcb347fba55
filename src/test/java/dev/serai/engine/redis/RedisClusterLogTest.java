package dev.serai.engine.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.engine.TrimmableLog;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisCluster;
import dev.serai.testing.RedisNode;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.Jedis;

/** The tests share one cluster, and each leaves it in sync. */
@Tag("slow")
class RedisClusterLogTest extends RedisPartitionsTest {
    private static RedisCluster cluster;

    @BeforeAll
    static void startCluster(@TempDir Path folder) {
        cluster = new RedisCluster(folder);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @Override
    protected String uri() {
        return cluster.uri();
    }

    @Override
    protected Jedis client(String key) {
        return cluster.leader(key).client();
    }

    @Test
    void theStreamsLieOnSeveralNodesAndShareEachNodesMemoryLimit() {
        Collection<Set<String>> byNode = log().ends().keySet().stream()
                .collect(Collectors.groupingBy(cluster::leader, Collectors.toSet()))
                .values();

        assertThat(byNode).hasSizeGreaterThan(1);
        assertThat(log().trimmable().orElseThrow().capacities())
                .extracting(TrimmableLog.SizeLimit::partitions)
                .containsExactlyInAnyOrderElementsOf(byNode);
    }

    @Test
    void eventsAndStateFollowASlotThroughEachStepOfItsMigration() {
        String name = cluster.createLog(1);
        try (Log log = open("bus", spec(name))) {
            log.prepare();
            log.append(List.of(event(0, "k"))).join();
            log.state().write(Map.of("key", new StateStore.Entry("before", 0)));

            cluster.migrate(
                    name,
                    () -> assertThatThrownBy(log.append(List.of(event(-1, "k")))::join)
                            .hasMessageContaining("TRYAGAIN"),
                    () -> log.append(List.of(event(1, "k"))).join());

            log.append(List.of(event(2, "k"))).join();
            assertThat(ids(readAll(log, log.starts()))).containsExactly(0, 1, 2);
            assertThat(log.state().get("key").value()).isEqualTo("before");
            assertThat(log.takeLosses()).isEmpty();
        }
    }

    @Test
    void appendsGoOnAfterAPlannedFailover() {
        append(0, 1);
        cluster.failOver(usedPartition());

        await().ignoreExceptions().untilAsserted(() -> append(1, 2));
        assertThat(ids(readAll(log().starts()))).startsWith(0, 1).containsOnly(0, 1);
        cluster.awaitInSync(stream);
    }

    /** The stream shares its slot with the key by which pub/sub chooses its node. */
    @Test
    void anEngineASubscriberAndAFeedLeaveTheOnlyListedNodeWhenItIsIsolated(@TempDir Path folder) throws Exception {
        String name = "{serai}" + stream;
        RedisNode isolated = cluster.leader(name);
        EngineSpec spec = specAt(isolated, name, "cluster=true");
        String channel = spec.uri().text() + "&channels=" + stream;
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                Log log = open("bus", spec);
                TestBus reader = TestBus.ready(
                        folder.resolve("reader"),
                        Yamls.feed("uri: '" + channel + "'") + Yamls.subscription("s", subscriber.url("/s")));
                TestBus writer = TestBus.ready(
                        folder.resolve("writer"), Yamls.subscription("s", channel, "", Yamls.QUICK_RETRIES))) {
            log.prepare();
            log.append(List.of(event(0, "k"))).join();
            writer.publish(Events.keyed(0, "k"));
            subscriber.awaitRange("/s", 0, 1);

            isolated.isolate();
            try {
                await().ignoreExceptions()
                        .untilAsserted(() -> log.append(List.of(event(1, "k"))).join());
                assertThat(ids(readAll(log, log.starts()))).startsWith(0, 1).containsOnly(0, 1);
                await().until(() ->
                        cluster.leader(name).call(client -> client.publish(stream, Events.keyed(1, "k"))) == 1);
                await().until(() -> {
                    writer.publish(Events.keyed(2, "k"));
                    return subscriber.ids("/s").contains("2");
                });
                assertThat(reader.deadLetters()).isEmpty();
                assertThat(log.takeLosses()).isEmpty();
            } finally {
                isolated.reconnect();
                cluster.awaitInSync(name);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "cluster=yes, true or false",
        "cluster=true&database=1, only the database 0",
        "cluster=true&sentinelMaster=main, no Sentinel",
        "cluster=true&nodes=127.0.0.1:x, nodes must be like",
        "nodes=127.0.0.1:1, needs cluster=true",
        "sentinelPassword=x, sentinelMaster=mymaster"
    })
    void optionsThatDoNotFitTogetherAreRefused(String options, String message) {
        assertThatThrownBy(() -> open("bus", specAt(cluster.leader(stream), stream, options)))
                .hasMessageContaining(message);
    }

    private static EngineSpec specAt(RedisNode node, String name, String options) {
        return EngineSpec.of(new EndpointUri("spring-redis://127.0.0.1:" + node.port() + "?" + options), name, false);
    }
}
