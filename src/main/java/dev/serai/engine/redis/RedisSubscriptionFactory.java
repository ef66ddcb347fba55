package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.json.SafeText;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;

/**
 * Gives a pub/sub subscription its connections, and makes it follow a failover. A subscription only listens, so by itself it would stay
 * on a server that is frozen or cut off, and miss what is published on the new primary.
 */
final class RedisSubscriptionFactory implements RedisConnectionFactory {
    /** The subscription's connection, and its server's run id if that is a primary. */
    private record Subscribed(RedisConnection connection, Optional<String> primaryId) {}

    private static final Logger LOG = LoggerFactory.getLogger(RedisSubscriptionFactory.class);

    private final RedisConnections redis;
    private final AtomicReference<@Nullable Subscribed> subscribed = new AtomicReference<>();

    RedisSubscriptionFactory(RedisConnections redis) {
        this.redis = redis;
    }

    /** Throws the only kind of exception after which Spring's listener container tries again. */
    @Override
    public RedisConnection getConnection() {
        try {
            RedisConnection connection = redis.open(RedisConnections.PUB_SUB_KEY);
            subscribed.set(new Subscribed(connection, primaryId(connection)));
            return connection;
        } catch (RuntimeException e) {
            throw new RedisConnectionFailureException("Redis cannot be reached: " + SafeText.of(e), e);
        }
    }

    /** Closes the subscription's connection if another server is now the primary. The container then subscribes again. */
    void followPrimary() {
        Subscribed current = subscribed.get();
        try {
            Optional<String> primaryId = redis.call(RedisConnections.PUB_SUB_KEY, connection -> {
                if (redis.isCluster()) {
                    connection.keyCommands().exists(RedisConnections.bytes(RedisConnections.PUB_SUB_KEY));
                }
                return primaryId(connection);
            });
            if (current != null
                    && primaryId.isPresent()
                    && !primaryId.equals(current.primaryId())
                    && subscribed.compareAndSet(current, null)) {
                RedisConnections.abort(current.connection());
            }
        } catch (RuntimeException e) {
            LOG.debug("The primary is unknown, so the subscription stays where it is", e);
        }
    }

    @Override
    public boolean getConvertPipelineAndTxResults() {
        return redis.factory().getConvertPipelineAndTxResults();
    }

    @Override
    public RedisClusterConnection getClusterConnection() {
        return redis.factory().getClusterConnection();
    }

    @Override
    public RedisSentinelConnection getSentinelConnection() {
        return redis.factory().getSentinelConnection();
    }

    @Override
    public @Nullable DataAccessException translateExceptionIfPossible(RuntimeException failure) {
        return redis.factory().translateExceptionIfPossible(failure);
    }

    /** Returns nothing if the user may not run INFO, or if a plain address leads to a cluster, whose nodes are all equally good. */
    private Optional<String> primaryId(RedisConnection connection) {
        try {
            Properties info = requireNonNull(connection.serverCommands().info());
            return Optional.ofNullable(info.getProperty("run_id"))
                    .filter(id -> "master".equals(info.getProperty("role"))
                            && (redis.isCluster() || !"1".equals(info.getProperty("cluster_enabled"))));
        } catch (DataAccessException unknown) {
            return Optional.empty();
        }
    }
}
