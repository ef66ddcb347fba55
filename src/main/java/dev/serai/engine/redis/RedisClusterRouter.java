package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Threads;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.util.ReflectionUtils;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.providers.ClusterConnectionProvider;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * Runs commands on one connection to the cluster node that has a key. Jedis's own routing cannot be used for this, because
 * {@code WAIT} must follow a write on the same connection, and because Jedis repeats a write whose reply was lost. After a failure, Jedis
 * also asks the first node of the address for the slots, although that node may be the one that is cut off. Thread-safe.
 */
@SuppressWarnings("deprecation") // JedisCluster is the client that Spring Data Redis supplies.
final class RedisClusterRouter implements AutoCloseable {
    private static final int MAX_ATTEMPTS = 20;
    private static final long MIGRATION_PAUSE_NANOS = Duration.ofMillis(50).toNanos();
    private static final long REFRESH_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** A node that is asked for the slots may hang, and must hold up neither the caller nor the next refresh. */
    private final ExecutorService refreshThreads = Threads.cachedPool("serai-redis-slots");

    private long refreshedAt = System.nanoTime() - REFRESH_INTERVAL_NANOS;

    /** Runs {@code work} on the key's node if the connection is to a cluster, and otherwise on the connection itself. */
    <T> T route(RedisConnection connection, String key, Function<RedisConnection, T> work) {
        return connection.getNativeConnection() instanceof JedisCluster cluster
                ? call(providerOf(cluster), JedisClusterCRC16.getSlot(key), work)
                : work.apply(connection);
    }

    /** Exchanges a connection to a cluster for one to the key's node, and returns any other connection as it is. */
    RedisConnection open(RedisConnection connection, String key) {
        if (!(connection.getNativeConnection() instanceof JedisCluster cluster)) {
            return connection;
        }
        connection.close();
        Connection pooled = cluster.getConnectionFromSlot(JedisClusterCRC16.getSlot(key));
        return new JedisConnection(new Jedis(pooled)) {
            @Override
            public void close() {
                super.close();
                pooled.close();
            }
        };
    }

    @Override
    public synchronized void close() {
        refreshThreads.shutdown();
    }

    /** Repeats {@code work} only after a redirection or {@code TRYAGAIN}, with which a node says that it has run nothing. */
    private <T> T call(ClusterConnectionProvider nodes, int slot, Function<RedisConnection, T> work) {
        JedisRedirectionException redirection = null;
        for (int attempt = 1; ; attempt++) {
            HostAndPort node = redirection == null ? nodes.getNode(slot) : redirection.getTargetNode();
            try (Connection connection = nodes.getConnection(node)) {
                Jedis client = new Jedis(connection);
                if (redirection instanceof JedisAskDataException) {
                    client.asking();
                } else if (redirection != null) {
                    nodes.renewSlotCache(connection);
                }
                return work.apply(new JedisConnection(client));
            } catch (RuntimeException e) {
                redirection = e.getCause() instanceof JedisRedirectionException cause ? cause : null;
                if (attempt == MAX_ATTEMPTS || (redirection == null && !RedisConnections.hasErrorCode(e, "TRYAGAIN"))) {
                    onFailure(nodes, String.valueOf(node));
                    throw e;
                }
                if (redirection == null || attempt > 2) {
                    LockSupport.parkNanos(MIGRATION_PAUSE_NANOS);
                }
            }
        }
    }

    private synchronized void onFailure(ClusterConnectionProvider nodes, String failedNode) {
        if (System.nanoTime() - refreshedAt >= REFRESH_INTERVAL_NANOS && !refreshThreads.isShutdown()) {
            refreshedAt = System.nanoTime();
            refreshThreads.execute(() -> refreshSlots(nodes, failedNode));
        }
    }

    /** Asks any other node for the slots. It also closes the failed node's idle connections, each of which could cost a time-out. */
    private static void refreshSlots(ClusterConnectionProvider nodes, String failedNode) {
        Map<String, ConnectionPool> pools = new HashMap<>(nodes.getNodes());
        Optional.ofNullable(pools.remove(failedNode)).ifPresent(ConnectionPool::clear);
        List<ConnectionPool> others = new ArrayList<>(pools.values());
        Collections.shuffle(others);
        try (Connection connection = others.isEmpty() ? null : others.get(0).getResource()) {
            nodes.renewSlotCache(connection);
        } catch (JedisException unreachable) {
            // Every node may have a new address, which only the host names of the address lead to.
            nodes.renewSlotCache();
        }
    }

    /** Only the client's protected provider can connect to a given node, and read the slots from a given node. */
    private static ClusterConnectionProvider providerOf(JedisCluster cluster) {
        Field provider = requireNonNull(ReflectionUtils.findField(JedisCluster.class, "provider"));
        ReflectionUtils.makeAccessible(provider);
        return (ClusterConnectionProvider) requireNonNull(ReflectionUtils.getField(provider, cluster));
    }
}
