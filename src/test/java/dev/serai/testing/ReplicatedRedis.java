package dev.serai.testing;

import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * Redis on loopback in shards of one primary and two replicas, with automatic failover. The second replica lets a shard confirm writes
 * while any one of its nodes is down.
 */
public abstract class ReplicatedRedis implements BrokerCluster {
    static final int SHARD_SIZE = 3;

    final RedisNetwork network = new RedisNetwork();

    /** Consecutive nodes form a shard, and the first of them starts as its primary. */
    final List<RedisNode> nodes = new ArrayList<>();

    private List<RedisNode> startOrder = nodes;

    public abstract String uri();

    /** Returns the node that is the primary for a key. Throws while those who decide that disagree. */
    abstract RedisNode agreedPrimary(String key);

    /** Returns whether those who decide on failovers see every node as healthy, and in its present role. */
    abstract boolean isSettled();

    /** Returns the names of a log's streams. */
    List<String> streams(String log) {
        return List.of(log);
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    @Override
    public List<TcpProxy> clientProxies() {
        return nodes.stream().map(node -> node.proxy).toList();
    }

    @Override
    public RedisNode leader(String log) {
        return patiently().until(() -> agreedPrimary(log), RedisNode::isHealthy);
    }

    /** Returns the other nodes of the shard that has the log's first partition. */
    public List<RedisNode> replicas(String log) {
        RedisNode primary = leader(log);
        return shardOf(primary).stream().filter(node -> !node.equals(primary)).toList();
    }

    /** Isolates one replica during the write, and then leaves it as the only node of its shard. */
    @Override
    public boolean electUncleanly(String log, Runnable write) {
        awaitInSync(log);
        RedisNode primary = leader(log);
        List<RedisNode> replicas = replicas(log);
        RedisNode stale = replicas.get(0);
        stale.isolate();
        // Serai confirms no write until it has stopped waiting for that replica.
        patiently().until(() -> !"2".equals(primary.call(client -> client.hget("serai:{" + log + "}", "replicas"))));
        write.run();
        replicas.get(1).kill();
        primary.kill();
        stale.reconnect();
        patiently().until(() -> agreedPrimary(log).equals(stale));
        replicas.get(1).start();
        primary.start();
        awaitInSync(log);
        return true;
    }

    @Override
    public void awaitAvailable(String log) {
        patiently()
                .until(() -> streams(log).stream()
                        .allMatch(stream -> agreedPrimary(stream).isFollowedBy(1)));
    }

    @Override
    public void awaitInSync(String log) {
        awaitInSync();
    }

    @Override
    public String createLog(int partitions) {
        return Servers.uniqueName("events");
    }

    @Override
    public EngineSpec engine(String log) {
        return EngineSpec.of(new EndpointUri(uri()), log, false);
    }

    @Override
    public String subscriber(String log) {
        return uri() + "&stream=" + log;
    }

    @Override
    public void write(String log, List<byte[]> records) {
        leader(log).server.write(log, records);
    }

    @Override
    public void read(String log, Consumer<byte[]> reader) {
        streams(log).forEach(stream -> leader(stream).server.read(stream, reader));
    }

    /** Stops the primaries first, and starts them first again, so that a restart causes no failover. */
    @Override
    public void stop() {
        Map<Boolean, List<RedisNode>> byRole =
                nodes.stream().collect(Collectors.partitioningBy(node -> node.isHealthy() && node.isPrimary()));
        startOrder = Stream.concat(byRole.get(true).stream(), byRole.get(false).stream())
                .toList();
        startOrder.forEach(RedisNode::kill);
    }

    @Override
    public void start() {
        startOrder.forEach(RedisNode::start);
        awaitInSync();
    }

    @Override
    public void close() {
        nodes.forEach(node -> node.server.close());
        network.close();
    }

    /** Returns the source address for the next node. Each is a loopback address that no client uses. */
    final String nextAddress() {
        return "127.0.0." + (10 + nodes.size());
    }

    final RedisNode nodeAt(int announcedPort) {
        return nodes.stream()
                .filter(node -> node.port() == announcedPort)
                .findAny()
                .orElseThrow();
    }

    final List<RedisNode> shardOf(RedisNode node) {
        int first = nodes.indexOf(node) / SHARD_SIZE * SHARD_SIZE;
        return nodes.subList(first, first + SHARD_SIZE);
    }

    final void awaitInSync() {
        patiently()
                .until(() -> nodes.stream()
                                        .filter(node -> node.isFollowedBy(SHARD_SIZE - 1))
                                        .count()
                                == nodes.size() / SHARD_SIZE
                        && nodes.stream().allMatch(RedisNode::isPersisted)
                        && isSettled());
    }

    static <T> T agreed(Stream<T> opinions) {
        List<T> distinct = opinions.distinct().toList();
        if (distinct.size() != 1) {
            throw new IllegalStateException("the nodes disagree: " + distinct);
        }
        return distinct.get(0);
    }

    static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(3))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptions();
    }
}
