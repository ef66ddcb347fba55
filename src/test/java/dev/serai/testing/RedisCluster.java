package dev.serai.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.model.EngineSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.params.MigrateParams;
import redis.clients.jedis.util.JedisClusterCRC16;

/** A Redis Cluster of three primaries, each with two replicas. */
public final class RedisCluster extends ReplicatedRedis {
    private static final int SHARDS = 3;

    private static final int PARTITIONS = 4;

    private int failovers;

    public RedisCluster(Path folder) {
        List<Integer> busPorts = new ArrayList<>();
        while (nodes.size() < SHARDS * SHARD_SIZE) {
            int busPort = ChildProcess.freePort();
            int announcedBusPort = network.expose(nextAddress(), busPort).port();
            busPorts.add(announcedBusPort);
            // Replicas stay in their shards, and may be elected however long they were cut off.
            nodes.add(new RedisNode(
                    folder,
                    network,
                    nextAddress(),
                    port -> List.of(
                            """
                --cluster-enabled yes --cluster-node-timeout 3000 --cluster-migration-barrier 99 --cluster-replica-validity-factor 0
                --cluster-port %d --cluster-announce-ip 127.0.0.1 --cluster-announce-port %d --cluster-announce-bus-port %d
                """.formatted(busPort, port, announcedBusPort).split("\\s"))));
        }
        for (int n = 0; n < nodes.size(); n++) {
            try (Jedis client = nodes.get(n).client()) {
                client.clusterSetConfigEpoch(n + 1);
                if (n % SHARD_SIZE == 0) {
                    int shard = n / SHARD_SIZE;
                    client.clusterAddSlotsRange(
                            Protocol.CLUSTER_HASHSLOTS * shard / SHARDS,
                            Protocol.CLUSTER_HASHSLOTS * (shard + 1) / SHARDS - 1);
                }
                for (int other = 0; other < n; other++) {
                    client.sendCommand(
                            Protocol.Command.CLUSTER,
                            "MEET",
                            "127.0.0.1",
                            String.valueOf(nodes.get(other).port()),
                            String.valueOf(busPorts.get(other)));
                }
            }
        }
        for (RedisNode node : nodes) {
            RedisNode primary = shardOf(node).get(0);
            if (!node.equals(primary)) {
                patiently()
                        .untilAsserted(
                                () -> node.call(client -> client.clusterReplicate(primary.call(Jedis::clusterMyId))));
            }
        }
        awaitInSync();
    }

    /** Returns an address that names one node of each shard. */
    @Override
    public String uri() {
        return "spring-redis://127.0.0.1:%d?cluster=true&nodes=127.0.0.1:%d,127.0.0.1:%d"
                .formatted(
                        nodes.get(0).port(),
                        nodes.get(SHARD_SIZE).port(),
                        nodes.get(2 * SHARD_SIZE).port());
    }

    /** Every log has four partitions. */
    @Override
    public EngineSpec engine(String log) {
        return super.engine(log).withPartitions(PARTITIONS);
    }

    @Override
    public String spec(String log) {
        return "uri: '%s', stream: %s, partitions: %d".formatted(uri(), log, PARTITIONS);
    }

    /** Promotes a replica, or on every third call moves the slot to another shard. */
    @Override
    public void failOver(String log) {
        awaitInSync();
        if (++failovers % 3 == 0) {
            migrate(log, () -> {}, () -> {});
            return;
        }
        RedisNode before = leader(log);
        RedisNode replica = replicas(log).get(failovers % 2);
        // A manual failover is given up after five seconds.
        for (int attempt = 0; leader(log).equals(before); attempt++) {
            long deadline = System.nanoTime() + Duration.ofSeconds(8).toNanos();
            assertThat(attempt).as("attempts to fail over").isLessThan(10);
            replica.call(Jedis::clusterFailover);
            patiently().until(() -> agreedPrimary(log).equals(replica) || System.nanoTime() - deadline > 0);
        }
    }

    /**
     * Moves the slot of the log's first partition to the next shard.
     *
     * @param halfway runs once the stream has moved, and its other keys have not
     * @param beforeHandover runs once all keys have moved
     */
    public void migrate(String log, Runnable halfway, Runnable beforeHandover) {
        RedisNode from = leader(log);
        RedisNode to = shardOf(nodes.get((nodes.indexOf(from) + SHARD_SIZE) % nodes.size())).stream()
                .filter(RedisNode::isPrimary)
                .findAny()
                .orElseThrow();
        int slot = JedisClusterCRC16.getSlot(log);
        try (Jedis source = from.client();
                Jedis target = to.client()) {
            String targetId = target.clusterMyId();
            target.clusterSetSlotImporting(slot, source.clusterMyId());
            source.clusterSetSlotMigrating(slot, targetId);
            source.migrate("127.0.0.1", to.server.port(), 0, 60_000, new MigrateParams(), log);
            halfway.run();
            source.migrate(
                    "127.0.0.1",
                    to.server.port(),
                    0,
                    60_000,
                    new MigrateParams(),
                    source.clusterGetKeysInSlot(slot, 1000).toArray(String[]::new));
            beforeHandover.run();
            target.clusterSetSlotNode(slot, targetId);
            source.clusterSetSlotNode(slot, targetId);
        }
        patiently().until(() -> agreedPrimary(log).equals(to));
    }

    @Override
    List<String> streams(String log) {
        return IntStream.range(0, PARTITIONS)
                .mapToObj(n -> n == 0 ? log : log + ":partition:" + n)
                .toList();
    }

    @Override
    RedisNode agreedPrimary(String key) {
        int slot = JedisClusterCRC16.getSlot(key);
        return agreed(
                nodes.stream().filter(RedisNode::isHealthy).map(node -> node.call(client -> ownerOf(slot, client))));
    }

    @Override
    boolean isSettled() {
        // Clients learn of a replica only once a node has heard that it has replicated something.
        return nodes.stream()
                .allMatch(node ->
                        node.call(client -> !client.clusterNodes().matches("(?s).*(fail|handshake|disconnected).*")
                                && slotRanges(client).mapToInt(List::size).allMatch(size -> size == 2 + SHARD_SIZE)));
    }

    private RedisNode ownerOf(int slot, Jedis client) {
        return slotRanges(client)
                .filter(range -> (Long) range.get(0) <= slot && slot <= (Long) range.get(1))
                .map(range -> nodeAt(Math.toIntExact((Long) ((List<?>) range.get(2)).get(1))))
                .findAny()
                .orElseThrow();
    }

    /** Each range has its first and last slot, its primary and its replicas. Throws if the node sees the cluster as down. */
    private static Stream<List<?>> slotRanges(Jedis client) {
        if (!client.clusterInfo().contains("cluster_state:ok")) {
            throw new IllegalStateException("the cluster is down");
        }
        return ((List<?>) client.sendCommand(Protocol.Command.CLUSTER, "SLOTS"))
                .stream().map(range -> (List<?>) range);
    }
}
