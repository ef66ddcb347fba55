package dev.serai.config.compile;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.config.model.FeedSpec;
import dev.serai.engine.FeedSource;
import dev.serai.engine.Log;
import dev.serai.engine.SqsFeedSource;
import dev.serai.event.Event;
import org.apache.camel.CamelContext;

/** A compiled Feed resource. */
public record Feed(String namespace, String name, FeedSpec spec) implements PositionOwner {
    /** How a feed's source is read. */
    public enum Kind {
        /** Serai reads the source like an engine, and saves its position in that log's state store. */
        LOG,
        /** Camel's consumer runs on one instance. The source stores nothing and takes no acknowledgement. */
        PUB_SUB,
        /** Camel's consumer runs on every instance. */
        QUEUE
    }

    public Kind kind() {
        EndpointUri uri = spec.uri();
        boolean stream = spec.stream() != null;
        return switch (uri.scheme()) {
            case BrokerAdapters.KINESIS -> Kind.LOG;
            case BrokerAdapters.NATS ->
                stream
                                || uri.isSet("jetstreamEnabled")
                                || uri.option("jetstreamName").isPresent()
                        ? Kind.LOG
                        : Kind.PUB_SUB;
            case BrokerAdapters.REDIS -> stream ? Kind.LOG : Kind.PUB_SUB;
            default -> Kind.QUEUE;
        };
    }

    /** Returns the name of the file with the feed's route template, without {@code .yaml}. */
    public String template() {
        return switch (spec.uri().scheme()) {
            case BrokerAdapters.KAFKA -> "feed-kafka";
            case BrokerAdapters.KINESIS -> "feed-kinesis";
            case BrokerAdapters.NATS -> "feed-nats";
            case BrokerAdapters.REDIS -> "feed-redis";
            case BrokerAdapters.SQS -> "feed-sqs";
            default -> "feed";
        };
    }

    /** Returns the feed's consumer group. A feed that reads a log uses this as its bus name in the log's state store. */
    public String group(String bus) {
        return bus + ".feed." + this;
    }

    /** Returns the log that a feed of the kind {@link Kind#LOG} reads. */
    public Log log(String bus, CamelContext context) {
        return BrokerAdapters.of(spec.uri(), context)
                .log(group(bus), name, EngineSpec.ofFeed(spec.uri(), spec.stream()), context);
    }

    /**
     * Returns the source of a feed that does not read a log. {@code uri} is the feed's address with the options that its
     * route adds.
     */
    public FeedSource source(EndpointUri uri, CamelContext context) {
        if (uri.scheme().equals(BrokerAdapters.SQS)) {
            return new SqsFeedSource(uri, context);
        }
        return BrokerAdapters.supports(uri)
                ? BrokerAdapters.of(uri, context).feedSource(uri, context)
                : new FeedSource(uri, context);
    }

    @Override
    public String key() {
        return namespace + "/" + name;
    }

    /** A new feed copies every record that its source still has. */
    @Override
    public StartPosition start() {
        return new StartPosition.Offset(0);
    }

    @Override
    public String toString() {
        return namespace.equals(Event.DEFAULT_NAMESPACE) ? name : namespace + "." + name;
    }
}
