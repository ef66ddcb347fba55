package dev.serai.engine.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.TrimmableLog;
import dev.serai.testing.RedisCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.util.JedisClusterCRC16;

@Tag("slow")
class RedisClusterPartitionsTest extends RedisPartitionsTest {
    private static final int FIRST_MOVED_SLOT = 8192;
    private static RedisCluster cluster;

    /** Gives the upper half of the slots to the primary that has none. */
    @BeforeAll
    static void startCluster(@TempDir Path folder) {
        cluster = new RedisCluster(folder);
        try (Jedis first = cluster.node(0).client();
                Jedis second = cluster.node(2).client()) {
            Transaction takeOver = second.multi();
            takeOver.sendCommand(Protocol.Command.CLUSTER, "DELSLOTSRANGE", String.valueOf(FIRST_MOVED_SLOT), "16383");
            takeOver.sendCommand(Protocol.Command.CLUSTER, "ADDSLOTSRANGE", String.valueOf(FIRST_MOVED_SLOT), "16383");
            takeOver.sendCommand(Protocol.Command.CLUSTER, "BUMPEPOCH");
            takeOver.exec();
            await().until(() -> first.clusterNodes().contains(FIRST_MOVED_SLOT + "-16383")
                    && second.clusterInfo().contains("cluster_state:ok"));
        }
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
        return cluster.node(JedisClusterCRC16.getSlot(key) < FIRST_MOVED_SLOT ? 0 : 2)
                .client();
    }

    @Test
    void theStreamsLieOnSeveralNodesAndShareEachNodesMemoryLimit() {
        List<Set<String>> byNode = Stream.of(0, 2)
                .map(node -> {
                    try (Jedis client = cluster.node(node).client()) {
                        return client.keys(stream + "*");
                    }
                })
                .map(keys -> keys.stream().filter(log().ends()::containsKey).collect(Collectors.toSet()))
                .toList();

        assertThat(byNode).noneMatch(Set::isEmpty);
        assertThat(log().trimmable().orElseThrow().capacities())
                .extracting(TrimmableLog.SizeLimit::partitions)
                .containsExactlyInAnyOrderElementsOf(byNode);
    }
}
