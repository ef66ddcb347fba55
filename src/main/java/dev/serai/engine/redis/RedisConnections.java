package dev.serai.engine.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.AppendException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.component.redis.RedisEndpoint;
import org.jspecify.annotations.Nullable;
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

    private static final long MAX_WRITER_IDLE_NANOS = Duration.ofMillis(10).toNanos();

    private final RedisEndpoint endpoint;
    private final @Nullable Supplier<JedisConnectionFactory> factories;
    private @Nullable JedisConnectionFactory ownedFactory;
    private boolean closed;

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
            return RedisClusterRouter.route(connection, key, work);
        }
    }

    /** A script without keys can run on any node. */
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

        /** Runs the script, and throws unless that many replicas confirm its writes. */
        void write(String script, List<String> keys, List<?> arguments, int replicas) {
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
                RedisClusterRouter.route(
                        writeConnection,
                        routingKey(keys),
                        connection -> eval(connection, script, keys, arguments, replicas));
                lastWriteAt = System.nanoTime();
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
    List<Object> eval(String script, List<String> keys, List<?> arguments) {
        return eval(script, keys, arguments, 0);
    }

    /** Runs a script, and throws unless that many replicas confirm its writes. */
    List<Object> eval(String script, List<String> keys, List<?> arguments, int replicas) {
        return call(routingKey(keys), connection -> eval(connection, script, keys, arguments, replicas));
    }

    private static List<Object> eval(
            RedisConnection connection, String script, List<String> keys, List<?> arguments, int replicas) {
        byte[][] keysAndArguments = Stream.concat(keys.stream(), arguments.stream())
                .map(RedisConnections::bytes)
                .toArray(byte[][]::new);
        try {
            List<Object> reply = requireNonNull(connection
                    .scriptingCommands()
                    .eval(bytes(script), ReturnType.MULTI, keys.size(), keysAndArguments));
            RedisReplicas.await(connection, replicas);
            return reply;
        } catch (RuntimeException e) {
            // After a failover, the old primary still passes the pool's test, although it is read-only or has lost its
            // replicas. Only a new connection reaches the new primary.
            if ((replicas > 0 || hasErrorCode(e, "READONLY"))
                    && connection.getNativeConnection() instanceof Jedis client) {
                client.disconnect();
            }
            throw e;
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
        if (ownedFactory != null) {
            ownedFactory.destroy();
        }
    }
}
