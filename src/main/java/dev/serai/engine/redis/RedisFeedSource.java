package dev.serai.engine.redis;

import dev.serai.concurrent.Threads;
import dev.serai.config.model.EndpointUri;
import dev.serai.engine.FeedSource;
import java.time.Duration;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.component.redis.Command;
import org.apache.camel.component.redis.RedisConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * Reads a feed from Redis pub/sub with Camel's consumer. It replaces that consumer's defaults, which would deserialize each
 * message as a Java object and handle each message on a new thread.
 */
final class RedisFeedSource extends FeedSource {
    private static final Logger LOG = LoggerFactory.getLogger(RedisFeedSource.class);

    private static final long CHECK_INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();

    private final RedisConnections redis;
    private final RedisSubscriptionFactory subscriptions;
    private final RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    private long checkedAt = System.nanoTime();

    RedisFeedSource(EndpointUri uri, CamelContext context) {
        super(uri, context);
        redis = new RedisConnections(uri, context);
        subscriptions = new RedisSubscriptionFactory(redis);
        Command command = redis.endpoint().getConfiguration().getCommand();
        if (command != Command.SUBSCRIBE && command != Command.PSUBSCRIBE) {
            throw new IllegalArgumentException("a feed's command must be SUBSCRIBE or PSUBSCRIBE");
        }
    }

    @Override
    public Endpoint endpoint() {
        return redis.endpoint();
    }

    @Override
    public void start(Processor processor) throws Exception {
        // The container chooses how to subscribe by the factory's class, so it must see another client's factory
        // itself.
        container.setConnectionFactory(
                redis.factory() instanceof JedisConnectionFactory ? subscriptions : redis.factory());
        container.setTaskExecutor(Runnable::run);
        container.setSubscriptionExecutor(
                task -> Threads.named("serai-redis-feed").newThread(task).start());
        container.setRecoveryInterval(1000);
        container.afterPropertiesSet();
        container.start();
        RedisConfiguration configuration = redis.endpoint().getConfiguration();
        configuration.setSerializer(RedisSerializer.byteArray());
        configuration.setListenerContainer(container);
        // Checks the connection first. The container would wait for its own time-out, and then not report the cause.
        probe();
        super.start(processor);
    }

    @Override
    public void probe() {
        redis.call(RedisConnections.PUB_SUB_KEY, connection -> String.valueOf(connection.ping()));
    }

    @Override
    public void check() {
        if (System.nanoTime() - checkedAt > CHECK_INTERVAL_NANOS) {
            subscriptions.followPrimary();
            checkedAt = System.nanoTime();
        }
    }

    @Override
    public void close() {
        try {
            super.close();
            container.destroy();
        } catch (Exception e) {
            LOG.debug("The subscription at {} did not close", uri, e);
        }
        redis.close();
    }
}
