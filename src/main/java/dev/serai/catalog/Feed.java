package dev.serai.catalog;

import dev.serai.engine.Inlet;
import dev.serai.engine.Log;
import dev.serai.event.Event;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import dev.serai.resource.FeedSpec;
import org.apache.camel.CamelContext;

/** A checked feed. */
public record Feed(String namespace, String name, FeedSpec spec) implements Follower {
    /** How it is read. */
    public enum Kind {
        /** By an engine's reader, with a position in the log's own state. */
        LOG,
        /** By Camel's consumer on one instance. The source keeps nothing and takes no acknowledgement. */
        PUB_SUB,
        /** By Camel's consumer on every instance. */
        QUEUE
    }

    public Kind kind() {
        EndpointUri uri = spec.uri();
        boolean stream = spec.stream() != null;
        return switch (uri.scheme()) {
            case Adapters.KINESIS -> Kind.LOG;
            case Adapters.NATS ->
                stream
                                || uri.isSet("jetstreamEnabled")
                                || uri.option("jetstreamName").isPresent()
                        ? Kind.LOG
                        : Kind.PUB_SUB;
            case Adapters.REDIS -> stream ? Kind.LOG : Kind.PUB_SUB;
            default -> Kind.QUEUE;
        };
    }

    /** The name of its route's file, without {@code .yaml}. */
    public String template() {
        return switch (spec.uri().scheme()) {
            case Adapters.KAFKA -> "feed-kafka";
            case Adapters.KINESIS -> "feed-kinesis";
            case Adapters.NATS -> "feed-nats";
            case Adapters.REDIS -> "feed-redis";
            case Adapters.SQS -> "feed-sqs";
            default -> "feed";
        };
    }

    /** Its consumer group, or the bus that it counts as in a log's state. */
    public String group(String bus) {
        return bus + ".feed." + this;
    }

    /** For a feed of the kind {@link Kind#LOG}. */
    public Log log(String bus, CamelContext context) {
        return Adapters.of(spec.uri(), context)
                .log(group(bus), name, EngineSpec.of(spec.uri(), spec.stream(), true), context);
    }

    /** For any other feed, given its address with the options of its route. */
    public Inlet inlet(EndpointUri uri, CamelContext context) {
        return Adapters.knows(uri) ? Adapters.of(uri, context).inlet(uri, context) : new Inlet(uri, context);
    }

    @Override
    public String key() {
        return namespace + "/" + name;
    }

    /** A feed copies all that its source still has. */
    @Override
    public Start start() {
        return new Start.Offset(0);
    }

    @Override
    public String toString() {
        return namespace.equals(Event.DEFAULT_NAMESPACE) ? name : namespace + "." + name;
    }
}
