package dev.serai.engine.redis;

import static java.util.Objects.requireNonNullElse;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.BrokerAdapter;
import dev.serai.engine.BrokerProducer;
import dev.serai.engine.FeedSource;
import dev.serai.engine.Log;
import dev.serai.engine.TopicProducer;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import java.util.Optional;
import org.apache.camel.CamelContext;

/** Connects to Redis with the connection factory of a {@code spring-redis:} endpoint. */
public final class RedisAdapter implements BrokerAdapter {
    @Override
    public String scheme() {
        return "spring-redis";
    }

    @Override
    public Log log(String bus, String engine, EngineSpec spec, CamelContext context) {
        if (spec.uri().option("channels").isPresent()) {
            throw new IllegalArgumentException(
                    "a stream has no channels; read pub/sub with a Feed that names no stream");
        }
        return new RedisLog(
                bus, requireNonNullElse(spec.stream(), engine), spec, new RedisConnections(spec.uri(), context));
    }

    @Override
    public BrokerProducer producer(EndpointUri uri, CamelContext context) {
        Optional<String> stream = uri.option("stream");
        Optional<String> channel = uri.option("channels");
        if (stream.isPresent() == channel.isPresent() || channel.orElse("").contains(",")) {
            throw new IllegalArgumentException(
                    "needs either one channel, as in channels={type}, or a stream, as in stream=events");
        }
        if (!uri.option("command").orElse("PUBLISH").equalsIgnoreCase("PUBLISH")) {
            throw new IllegalArgumentException("a subscriber publishes or adds to a stream; remove the option command");
        }
        Optional<String> minReplicas = uri.option("minReplicas");
        if (minReplicas.isPresent() && (stream.isEmpty() || !minReplicas.get().matches("\\d{1,2}"))) {
            throw new IllegalArgumentException("minReplicas must be a number below 100, and needs a stream");
        }
        RedisConnections redis = new RedisConnections(uri.without("stream", "channels", "minReplicas"), context);
        RedisWriter writer = new RedisWriter(
                redis,
                stream.orElse(null),
                new RedisReplicas(minReplicas.map(Integer::valueOf).orElse(null)));
        TopicTemplate topic = new TopicTemplate(stream.or(() -> channel).orElseThrow());
        return new TopicProducer(Binding.KAFKA, topic, writer, redis::close);
    }

    @Override
    public FeedSource feedSource(EndpointUri uri, CamelContext context) {
        String channels = uri.option("channels")
                .orElseThrow(
                        () -> new IllegalArgumentException("needs channels, as in channels=order.*, or spec.stream"));
        boolean patterns = channels.chars().anyMatch(c -> "*?[".indexOf(c) >= 0);
        return new RedisFeedSource(uri.withDefault("command", patterns ? "PSUBSCRIBE" : "SUBSCRIBE"), context);
    }
}
