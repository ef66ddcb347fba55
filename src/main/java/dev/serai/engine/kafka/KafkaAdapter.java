package dev.serai.engine.kafka;

import dev.serai.engine.Adapter;
import dev.serai.engine.Inlet;
import dev.serai.engine.Log;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import org.apache.camel.CamelContext;

/** Kafka, through the clients that a {@code kafka:} endpoint configures. */
public final class KafkaAdapter implements Adapter {
    @Override
    public Log log(String bus, String engine, EngineSpec spec, CamelContext context) {
        return new KafkaLog(bus, engine, spec, new KafkaClients(spec.uri(), context));
    }

    @Override
    public Outlet outlet(EndpointUri uri, CamelContext context) {
        Topic topic = KafkaAddress.of(uri, null).target();
        if (topic == null) {
            throw new IllegalArgumentException("must name one topic");
        }
        return new KafkaOutlet(new KafkaClients(uri, context), topic);
    }

    @Override
    public Inlet inlet(EndpointUri uri, CamelContext context) {
        KafkaAddress.of(uri, null);
        KafkaClients.requireBrokers(uri.create(context));
        return new KafkaInlet(uri, context);
    }
}
