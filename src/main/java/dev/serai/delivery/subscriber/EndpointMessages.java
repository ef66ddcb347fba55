package dev.serai.delivery.subscriber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.catalog.Adapters;
import dev.serai.event.Binding;
import dev.serai.event.Slice;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.SubscriberSpec;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** Writes events as the Camel messages that one subscriber's component understands. */
public final class EndpointMessages {
    private static final String SQS_GROUP = "CamelAwsMessageGroupId";
    private static final Pattern SQS_GROUP_NAME = Pattern.compile("[!-~]{1,128}");

    private final SubscriberSpec spec;
    private final boolean sqs;
    private final boolean fedBack;

    /** {@code fedBack} says whether a feed of this bus reads from the same component. */
    public EndpointMessages(SubscriberSpec spec, boolean fedBack) {
        this.fedBack = fedBack;
        this.spec = spec;
        this.sqs = spec.uri().scheme().equals(Adapters.SQS);
    }

    /** SQS's batch operation would cut an event at its commas, and report success when some pieces fail. */
    EndpointUri uri() {
        return sqs
                ? spec.uri()
                        .without("operation")
                        .with("messageHeaderExceededLimit", "FAIL")
                        .withDefault("messageGroupIdStrategy", "usePropertyValue")
                : spec.uri();
    }

    public void fill(Exchange exchange, Parcel parcel) {
        exchange.setProperty(Parcel.CAUSE, parcel.event());
        write(exchange, parcel);
    }

    /** The message alone, for an event that no subscription has sent. */
    public void write(Exchange exchange, Parcel parcel) {
        Message message = exchange.getMessage();
        Parcel.Content content = (sqs || fedBack ? parcel.oneHopOn() : parcel).content(spec.mode(), Binding.CAMEL);
        spec.headers().forEach((name, value) -> message.setHeader(name, value.strip()));
        content.headers()
                .forEach(header -> message.setHeader(header.name(), new String(requireNonNull(header.value()), UTF_8)));
        Optional.ofNullable(parcel.idempotencyKey()).ifPresent(key -> message.setHeader(Parcel.IDEMPOTENCY_KEY, key));
        if (sqs) {
            message.setBody(sqsText(requireNonNull(content.body())));
            exchange.setProperty(SQS_GROUP, sqsGroup(requireNonNullElse(parcel.key(), exchange.getExchangeId())));
        } else {
            // A subscriber's route may write into its body, and other subscriptions share these bytes.
            message.setBody(
                    content.body() == null ? null : content.body().bytes().clone());
        }
    }

    /** JSON can have two characters that SQS refuses or replaces, and only in strings, where an escape means the same. */
    private static String sqsText(Slice json) {
        return requireNonNull(json.text(), "SQS carries only text, and the event is not UTF-8")
                .replace("\uFFFE", "\\uFFFE")
                .replace("\uFFFF", "\\uFFFF");
    }

    private static String sqsGroup(String key) {
        return SQS_GROUP_NAME.matcher(key).matches()
                ? key
                : UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString();
    }
}
