package dev.serai.engine.kafka;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.BrokerAdapter;
import dev.serai.engine.BrokerProducer;
import dev.serai.engine.FeedSource;
import dev.serai.engine.Log;
import dev.serai.engine.TopicProducer;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import org.apache.camel.CamelContext;

/** Connects to Kafka with the clients that a {@code kafka:} endpoint configures. */
public final class KafkaAdapter implements BrokerAdapter {
    @Override
    public String scheme() {
        return "kafka";
    }

    @Override
    public Log log(String bus, String engine, EngineSpec spec, CamelContext context) {
        return new KafkaLog(bus, engine, spec, new KafkaClients(spec.uri(), context));
    }

    @Override
    public BrokerProducer producer(EndpointUri uri, CamelContext context) {
        TopicTemplate topic = KafkaAddress.of(uri, null).target();
        if (topic == null) {
            throw new IllegalArgumentException("must name one topic");
        }
        // The producer writes as an engine does, so no option in the address can weaken what an acknowledgement means.
        KafkaClients clients = new KafkaClients(uri, context);
        return new TopicProducer(
                Binding.KAFKA, topic, new KafkaWriter(clients, (record, sentAt) -> {}), clients.brokers()::close);
    }

    @Override
    public FeedSource feedSource(EndpointUri uri, CamelContext context) {
        KafkaAddress.of(uri, null);
        KafkaClients.requireBrokers(uri.create(context));
        return new KafkaFeedSource(uri, context);
    }
}
