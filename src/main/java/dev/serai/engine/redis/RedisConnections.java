package dev.serai.engine.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.component.redis.RedisEndpoint;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * The connections for one address. They come from the address's {@code connectionFactory}, or else from a pool that is
 * configured by the options which Serai adds to Camel's.
 */
final class RedisConnections implements AutoCloseable {
    /** The first line of a script that may write although the server has reached its {@code maxmemory}. */
    static final String ALLOW_OOM = "#!lua flags=allow-oom\n";

    /** In a cluster, pub/sub uses the node that has this key, because only a command with a key shows that a node has been cut off. */
    static final String PUB_SUB_KEY = "serai";

    private static final long MAX_WRITER_IDLE_NANOS = Duration.ofMillis(10).toNanos();

    /** A socket's send buffer takes this much at once, even if the server has stopped reading. */
    private static final int MAX_UNGUARDED_BYTES = 8 << 10;

    private final RedisEndpoint endpoint;
    private final RedisClusterRouter router = new RedisClusterRouter();
    private final @Nullable Supplier<JedisConnectionFactory> factories;
    private @Nullable JedisConnectionFactory ownedFactory;
    private boolean closed;
    private volatile @Nullable Boolean cluster;

    RedisConnections(EndpointUri uri, CamelContext context) {
        EndpointUri camelUri = RedisOptions.forCamel(uri);
        endpoint = (RedisEndpoint) camelUri.create(context);
        if (uri.option("connectionFactory").isEmpty()) {
            factories = RedisOptions.factories(uri);
        } else if (camelUri.equals(uri)) {
            factories = null;
        } else {
            throw new IllegalArgumentException(
                    "a connectionFactory has its own username, password, database and ssl, and its own nodes");
        }
    }

    RedisEndpoint endpoint() {
        return endpoint;
    }

    /** A factory for Sentinel or a cluster connects when it starts, and cannot start again after a failure. */
    synchronized RedisConnectionFactory factory() {
        if (factories == null) {
            return endpoint.getConfiguration().getConnectionFactory();
        }
        if (closed) {
            throw new IllegalStateException("the bus is stopping");
        }
        if (ownedFactory == null) {
            JedisConnectionFactory created = factories.get();
            created.afterPropertiesSet();
            ownedFactory = created;
        }
        return ownedFactory;
    }

    /** Runs {@code work} on the server that has the key. */
    <T> T call(String key, Function<RedisConnection, T> work) {
        try (RedisConnection connection = factory().getConnection()) {
            return router.route(connection, key, work);
        }
    }

    /** Returns a connection to the server that has the key, for a subscription. The caller must close it. */
    RedisConnection open(String key) {
        return router.open(factory().getConnection(), key);
    }

    boolean isCluster() {
        Boolean known = cluster;
        if (known == null) {
            try (RedisConnection connection = factory().getConnection()) {
                known = connection instanceof RedisClusterConnection;
            }
            cluster = known;
        }
        return known;
    }

    /** A script without keys is not for a cluster. */
    private static String routingKey(List<String> keys) {
        return keys.isEmpty() ? "" : keys.get(0);
    }

    /**
     * Runs the scripts that store events, for one thread. It keeps its connection between writes that follow closely, which saves
     * the pool's test on borrowing.
     */
    final class WriteSession implements AutoCloseable {
        private @Nullable RedisConnection writeConnection;
        private long lastWriteAt;

        /** Does what {@link #evalConfirmed} does. */
        List<?> write(String script, List<String> keys, List<?> arguments) {
            if (System.nanoTime() - lastWriteAt > MAX_WRITER_IDLE_NANOS) {
                close();
            }
            try {
                writeConnection =
                        writeConnection != null ? writeConnection : factory().getConnection();
            } catch (RuntimeException e) {
                throw AppendException.unreachable("Redis", e);
            }
            try {
                List<?> reply = router.route(
                        writeConnection,
                        routingKey(keys),
                        connection -> eval(connection, script, keys, arguments, true));
                lastWriteAt = System.nanoTime();
                return reply;
            } catch (RuntimeException e) {
                close();
                throw e;
            }
        }

        /** Returns the connection to the pool. A later write borrows another. */
        @Override
        public void close() {
            RedisConnection connection = writeConnection;
            writeConnection = null;
            if (connection != null) {
                connection.close();
            }
        }
    }

    /** Runs a script that returns an array. An argument that is not a byte array is sent as text. */
    List<?> eval(String script, List<String> keys, List<?> arguments) {
        return call(routingKey(keys), connection -> eval(connection, script, keys, arguments, false));
    }

    /** Runs a {@linkplain RedisReplicas#counting counting} script, and returns its body's reply once the replicas have confirmed its writes. */
    List<?> evalConfirmed(String script, List<String> keys, List<?> arguments) {
        return call(routingKey(keys), connection -> eval(connection, script, keys, arguments, true));
    }

    private static List<?> eval(
            RedisConnection connection, String script, List<String> keys, List<?> arguments, boolean confirmed) {
        byte[][] keysAndArguments = Stream.concat(keys.stream(), arguments.stream())
                .map(RedisConnections::bytes)
                .toArray(byte[][]::new);
        CompletableFuture<Void> ended = new CompletableFuture<>();
        // A socket's time-out covers only reads, so a write to a frozen server would block for ever.
        if (Stream.of(keysAndArguments).mapToLong(argument -> argument.length).sum() > MAX_UNGUARDED_BYTES) {
            ended.orTimeout(Log.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).exceptionally(overdue -> {
                abort(connection);
                return null;
            });
        }
        try {
            List<?> reply = requireNonNull(connection
                    .scriptingCommands()
                    .eval(bytes(script), ReturnType.MULTI, keys.size(), keysAndArguments));
            if (!confirmed) {
                return reply;
            }
            RedisReplicas.await(connection, (Long) reply.get(0));
            return (List<?>) reply.get(1);
        } catch (RuntimeException e) {
            // After a failover, the old primary still passes the pool's test, although it is read-only or has lost its
            // replicas. Only a new connection reaches the new primary.
            if (e instanceof RedisReplicas.UnconfirmedException || hasErrorCode(e, "READONLY")) {
                abort(connection);
            }
            throw e;
        } finally {
            ended.complete(null);
        }
    }

    /** Closes a connection's socket without blocking, which fails a call in progress. Any thread may call this. */
    static void abort(RedisConnection connection) {
        if (connection.getNativeConnection() instanceof Jedis client) {
            try {
                client.getConnection().forceDisconnect();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Jedis has no exception type for most error codes, and gives the error reply, which starts with the code, as the message. */
    static boolean hasErrorCode(RuntimeException failure, String code) {
        return failure.getCause() instanceof JedisDataException reply
                && String.valueOf(reply.getMessage()).startsWith(code + " ");
    }

    static byte[] bytes(Object value) {
        return value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8);
    }

    static String text(Object reply) {
        return new String(bytes(reply), UTF_8);
    }

    @Override
    public synchronized void close() {
        closed = true;
        router.close();
        if (ownedFactory != null) {
            ownedFactory.destroy();
        }
    }
}
