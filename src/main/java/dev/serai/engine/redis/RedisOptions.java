package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** Reads the options that Serai adds to Camel's {@code spring-redis:} address. */
final class RedisOptions {
    private static final String[] NAMES = {
        "username",
        "password",
        "database",
        "ssl",
        "cluster",
        "nodes",
        "sentinelMaster",
        "sentinelUsername",
        "sentinelPassword"
    };
    private static final Pattern ADDRESS = Pattern.compile("[\\w.-]+(:\\d{1,5})?");

    private RedisOptions() {}

    /** Returns the address without Serai's options. */
    static EndpointUri forCamel(EndpointUri uri) {
        if (!ADDRESS.matcher(uri.path()).matches()) {
            throw new IllegalArgumentException(
                    "must be like spring-redis://127.0.0.1:6379, with username, password, database and ssl as options");
        }
        return uri.without(NAMES);
    }

    /** Checks the options, and returns a supplier of factories that are not yet started. */
    static Supplier<JedisConnectionFactory> factories(EndpointUri uri) {
        String database = uri.option("database").orElse("0");
        if (!database.matches("\\d{1,9}") || !uri.option("ssl").orElse("true").matches("(?i)true|false")) {
            throw new IllegalArgumentException("database must be a number, and ssl true or false");
        }
        if (!uri.option("cluster").orElse("true").matches("(?i)true|false")) {
            throw new IllegalArgumentException("cluster must be true or false");
        }
        String master = uri.option("sentinelMaster").orElse("");
        if (master.isEmpty()
                && Stream.of("sentinelMaster", "sentinelUsername", "sentinelPassword")
                        .anyMatch(name -> uri.option(name).isPresent())) {
            throw new IllegalArgumentException(
                    "needs the name under which Sentinel knows the primary, as in sentinelMaster=mymaster");
        }
        if (uri.isSet("cluster")) {
            if (!master.isEmpty() || Integer.parseInt(database) != 0) {
                throw new IllegalArgumentException("a cluster has no Sentinel and only the database 0");
            }
            var cluster = authenticated(new RedisClusterConfiguration(), uri);
            cluster.setClusterNodes(nodes(uri, 6379));

            return () -> new JedisConnectionFactory(cluster, client(uri));
        }
        if (!master.isEmpty()) {
            var sentinels = authenticated(new RedisSentinelConfiguration(), uri);
            sentinels.setMaster(master);
            sentinels.setSentinels(nodes(uri, 26379));
            sentinels.setDatabase(Integer.parseInt(database));
            uri.option("sentinelUsername").ifPresent(sentinels::setSentinelUsername);
            uri.option("sentinelPassword").map(RedisPassword::of).ifPresent(sentinels::setSentinelPassword);
            return () -> new JedisConnectionFactory(sentinels, client(uri));
        }
        if (uri.option("nodes").isPresent()) {
            throw new IllegalArgumentException("nodes needs cluster=true or sentinelMaster");
        }
        RedisNode node = nodes(uri, 6379).get(0);
        var server = authenticated(
                new RedisStandaloneConfiguration(requireNonNull(node.getHost()), requireNonNull(node.getPort())), uri);
        server.setDatabase(Integer.parseInt(database));
        return () -> new JedisConnectionFactory(server, client(uri));
    }

    private static List<RedisNode> nodes(EndpointUri uri, int defaultPort) {
        return Stream.concat(
                        Stream.of(uri.path()),
                        uri.option("nodes").stream().flatMap(list -> Stream.of(list.split(",", -1))))
                .map(address -> {
                    if (!ADDRESS.matcher(address).matches()) {
                        throw new IllegalArgumentException("nodes must be like redis-2:6379,redis-3:6379");
                    }
                    String[] parts = address.split(":", 2);
                    return new RedisNode(parts[0], parts.length == 2 ? Integer.parseInt(parts[1]) : defaultPort);
                })
                .toList();
    }

    private static <T extends RedisConfiguration.WithAuthentication> T authenticated(T configuration, EndpointUri uri) {
        uri.option("username").ifPresent(configuration::setUsername);
        uri.option("password").map(RedisPassword::of).ifPresent(configuration::setPassword);
        return configuration;
    }

    private static JedisClientConfiguration client(EndpointUri uri) {
        var pool = new GenericObjectPoolConfig<>();
        pool.setMaxTotal(-1);
        // Each partition has a reader and a writer, which would otherwise keep closing and opening connections.
        pool.setMaxIdle(pool.getMaxIdle() + 2 * EngineSpec.MAX_PARTITIONS);
        pool.setJmxEnabled(false);
        // Without this test, each idle connection would fail one call after Redis has restarted.
        pool.setTestOnBorrow(true);
        var client = JedisClientConfiguration.builder()
                .connectTimeout(Log.TIMEOUT.dividedBy(5))
                .readTimeout(Log.TIMEOUT.dividedBy(2));
        client.usePooling().poolConfig(pool);
        if (uri.isSet("ssl")) {
            // Jedis does not verify the host name by default.
            var tls = new SSLParameters();
            tls.setEndpointIdentificationAlgorithm("HTTPS");
            client.useSsl().sslParameters(tls);
        }
        return client.build();
    }
}
