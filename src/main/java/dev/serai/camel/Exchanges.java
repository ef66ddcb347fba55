package dev.serai.camel;

import dev.serai.event.CamelMessages;
import dev.serai.event.Event;
import dev.serai.event.JavaEvents;
import dev.serai.event.RawRecord;
import io.cloudevents.CloudEvent;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.RollbackExchangeException;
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

    /** Null unless the body is an event or a list of them. */
    static @Nullable List<Event> events(@Nullable Object body) {
        if (body instanceof CloudEvent event) {
            return List.of(JavaEvents.of(event));
        }
        return body instanceof List<?> list && list.stream().allMatch(CloudEvent.class::isInstance)
                ? list.stream().map(each -> JavaEvents.of((CloudEvent) each)).toList()
                : null;
    }

    /** The body if it is a record already, and else the message in the binding that its headers show. */
    static RawRecord raw(Message message) {
        return message.getBody() instanceof RawRecord raw ? raw : CamelMessages.read(message);
    }
}
