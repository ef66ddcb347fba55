package dev.serai.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/** A data node of a {@link ReplicatedRedis}. It writes its append-only file before each reply, and never syncs it. */
public final class RedisNode implements BrokerCluster.Node {
    final RedisServer server;
    final TcpProxy proxy;

    private final RedisNetwork network;
    private final String address;
    private volatile boolean healthy = true;

    /** {@code options} returns further arguments of {@code redis-server}, given the announced port. */
    RedisNode(Path folder, RedisNetwork network, String address, IntFunction<List<String>> options) {
        this.network = network;
        this.address = address;
        int port = ChildProcess.freePort();
        proxy = network.expose(address, port);
        String common = "--appendfsync no --rdbcompression no --repl-diskless-sync-delay 0 --repl-backlog-size 16mb"
                + " --repl-ping-replica-period 1 --repl-timeout 600 --bind-source-addr " + address;
        server = new RedisServer(
                folder,
                port,
                Stream.concat(Stream.of(common.split(" ")), options.apply(proxy.port()).stream())
                        .toArray(String[]::new));
    }

    /** Returns the port that the node announces. */
    public int port() {
        return proxy.port();
    }

    /** Returns a client that bypasses the proxy. */
    public Jedis client() {
        return server.client();
    }

    public <T> T call(Function<Jedis, T> command) {
        try (Jedis client = client()) {
            return command.apply(client);
        }
    }

    @Override
    public void kill() {
        healthy = false;
        server.stop();
    }

    @Override
    public void start() {
        server.start();
        healthy = true;
    }

    @Override
    public void freeze() {
        healthy = false;
        server.signal("STOP");
    }

    @Override
    public void thaw() {
        server.signal("CONT");
        healthy = true;
    }

    @Override
    public void isolate() {
        healthy = false;
        network.isolate(address);
    }

    @Override
    public void reconnect() {
        network.reconnect(address);
        healthy = true;
    }

    /** Returns whether the node is neither killed, frozen nor isolated. */
    boolean isHealthy() {
        return healthy;
    }

    boolean isPrimary() {
        return call(client -> client.info("replication")).contains("role:master");
    }

    /** Returns whether the node is a primary, and that many replicas confirm a write. */
    boolean isFollowedBy(int replicas) {
        return healthy
                && isPrimary()
                && call(client -> {
                    // Redis before 7.2 sets the offset to wait for at any command, and later versions at a write.
                    client.publish("replicated", "");
                    return client.waitReplicas(replicas, 100) >= replicas;
                });
    }

    /** A replica rewrites its append-only file after a full synchronisation. Until then, a restart would load its former data. */
    boolean isPersisted() {
        String info = call(client -> client.info("persistence"));
        return info.contains("aof_rewrite_in_progress:0") && info.contains("aof_rewrite_scheduled:0");
    }
}
