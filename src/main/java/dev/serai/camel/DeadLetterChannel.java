package dev.serai.camel;

import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.ErrorHandlerFactory;
import org.apache.camel.LoggingLevel;
import org.apache.camel.builder.DeadLetterChannelBuilder;
import org.apache.camel.support.service.ServiceHelper;

/** The error handler of the deliver route. */
public final class DeadLetterChannel {
    /** The name that routes refer to it by. */
    public static final String NAME = "seraiDeadLetterChannel";

    /** Without {@code block}, a stopped route fails the attempt at once and does not hold up the loop. */
    private static final String ROUTE = "direct:serai-dead-letter?block=false";

    private DeadLetterChannel() {}

    /** A started way into the dead-letter route, for what has failed outside the deliver route. */
    static AsyncProducer producer(CamelContext context) throws Exception {
        AsyncProducer producer = context.getEndpoint(ROUTE).createAsyncProducer();
        ServiceHelper.startService(producer);
        return producer;
    }

    /** By default Camel would call an exchange handled even when its dead letter could not be stored. */
    public static ErrorHandlerFactory create() {
        return new DeadLetterChannelBuilder(ROUTE)
                .deadLetterHandleNewException(false)
                .logNewException(false)
                .logExhausted(false)
                .retriesExhaustedLogLevel(LoggingLevel.DEBUG);
    }
}
