package dev.serai.camel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.event.Binding;
import dev.serai.event.Header;
import dev.serai.event.MalformedEventException;
import dev.serai.event.RawRecord;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.RollbackExchangeException;
import org.apache.camel.cloudevents.CloudEvent;
import org.jspecify.annotations.Nullable;

/** What the bus keeps on an exchange, and reads from one. */
final class Exchanges {
    /** The record, attempt or request that the exchange stands for. A property, because those never leave a route. */
    private static final String WORK = "SeraiWork";

    private Exchanges() {}

    static void start(Exchange exchange, Object work, @Nullable Object body) {
        exchange.setProperty(WORK, work);
        exchange.getIn().setBody(body);
    }

    static @Nullable Object work(Exchange exchange) {
        return exchange.getProperty(WORK);
    }

    static <T> T work(Exchange exchange, Class<T> type, String step) {
        Object work = work(exchange);
        if (!type.isInstance(work)) {
            throw new IllegalStateException(step + " does not belong in this route");
        }
        return type.cast(work);
    }

    /** What a step threw, even if an error handler has since called it handled. */
    static @Nullable Throwable fault(Exchange exchange) {
        if (exchange.getException() != null) {
            return exchange.getException();
        }
        if (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()) {
            return new RollbackExchangeException(exchange);
        }
        return (Throwable) exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT);
    }

    /** The body if it is a record already, and else the message in Camel's own binding. */
    static RawRecord raw(Message message) {
        if (message.getBody() instanceof RawRecord raw) {
            return raw;
        }
        List<Header> headers = new ArrayList<>();
        message.getHeaders().forEach((name, value) -> {
            if (name.equalsIgnoreCase(CloudEvent.CAMEL_CLOUD_EVENT_EXTENSIONS)
                    && value instanceof Map<?, ?> extensions) {
                extensions.forEach((extension, text) -> headers.add(header("CamelCloudEvent" + extension, text)));
            } else if (Binding.CAMEL.reads(name)) {
                headers.add(header(name, value));
            }
        });
        Object body = message.getBody();
        byte[] bytes = body instanceof String text ? text.getBytes(UTF_8) : message.getBody(byte[].class);
        if (body != null && bytes == null) {
            throw MalformedEventException.invalid("a body of " + body.getClass() + " has no bytes; marshal it first");
        }
        return new RawRecord(Binding.CAMEL, headers, null, bytes);
    }

    private static Header header(String name, @Nullable Object value) {
        if (value == null || value instanceof byte[]) {
            return new Header(name, (byte[]) value);
        }
        // OffsetDateTime leaves out seconds that are zero, which RFC 3339 does not allow.
        return Header.of(
                name,
                value instanceof OffsetDateTime time
                        ? DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time)
                        : value.toString());
    }
}
