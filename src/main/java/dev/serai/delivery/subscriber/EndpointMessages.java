package dev.serai.delivery.subscriber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Engine;
import dev.serai.event.Binding;
import dev.serai.event.Header;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.SubscriberSpec;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** Writes events as the Camel messages that one subscriber's component understands. */
final class EndpointMessages {
    private static final String BYTES = "org.apache.kafka.common.serialization.ByteArraySerializer";

    private final SubscriberSpec spec;

    /** Null for any component but Kafka's. */
    private final @Nullable String kafkaKeyHeader;

    EndpointMessages(SubscriberSpec spec, CamelContext context) {
        this.spec = spec;
        this.kafkaKeyHeader = spec.uri().scheme().equals(Engine.KAFKA) ? kafkaKeyHeader(context) : null;
    }

    EndpointUri uri() {
        return kafkaKeyHeader == null
                ? spec.uri()
                : spec.uri().withDefault("keySerializer", BYTES).withDefault("valueSerializer", BYTES);
    }

    void fill(Message message, Parcel parcel) {
        boolean kafka = kafkaKeyHeader != null;
        Parcel.Content content = parcel.content(spec.mode(), kafka ? Binding.KAFKA : Binding.CAMEL);
        // A subscriber's route may write into its body, and other subscriptions share these bytes.
        message.setBody(content.body() == null ? null : content.body().bytes().clone());
        spec.headers().forEach((name, value) -> message.setHeader(name, value.strip()));
        for (Header header : content.headers()) {
            byte[] value = requireNonNull(header.value());
            message.setHeader(header.name(), kafka ? value : new String(value, UTF_8));
        }
        if (kafka && parcel.key() != null) {
            message.setHeader(kafkaKeyHeader, parcel.key().getBytes(UTF_8));
        }
    }

    /** Camel has renamed this header, and the compiler would copy one version's name into this class. */
    private static String kafkaKeyHeader(CamelContext context) {
        try {
            return (String) context.getClassResolver()
                    .resolveMandatoryClass("org.apache.camel.component.kafka.KafkaConstants")
                    .getField("KEY")
                    .get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("camel-kafka has no KafkaConstants.KEY", e);
        }
    }
}
