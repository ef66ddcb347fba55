package dev.serai.engine.redis;

import dev.serai.concurrent.Threads;
import dev.serai.config.model.EndpointUri;
import dev.serai.engine.FeedSource;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.component.redis.Command;
import org.apache.camel.component.redis.RedisConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * Reads a feed from Redis pub/sub with Camel's consumer. It replaces that consumer's defaults, which would deserialize each
 * message as a Java object and handle each message on a new thread.
 */
final class RedisFeedSource extends FeedSource {
    private static final Logger LOG = LoggerFactory.getLogger(RedisFeedSource.class);

    private final RedisConnections redis;
    private final RedisMessageListenerContainer container = new RedisMessageListenerContainer();

    RedisFeedSource(EndpointUri uri, CamelContext context) {
        super(uri, context);
        redis = new RedisConnections(uri, context);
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
        container.setConnectionFactory(redis.factory());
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
        redis.call("", connection -> String.valueOf(connection.ping()));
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
