package dev.serai.camel;

import org.apache.camel.ErrorHandlerFactory;
import org.apache.camel.LoggingLevel;
import org.apache.camel.builder.DeadLetterChannelBuilder;

/** The error handler of the deliver route. */
public final class DeadLetterChannel {
    /** The name that routes refer to it by. */
    public static final String NAME = "seraiDeadLetterChannel";

    /** Without {@code block}, a stopped route fails the attempt at once and does not hold up the loop. */
    static final String ROUTE = "direct:serai-dead-letter?block=false";

    private DeadLetterChannel() {}

    /** By default Camel would call an exchange handled even when its dead letter could not be stored. */
    public static ErrorHandlerFactory create() {
        return new DeadLetterChannelBuilder(ROUTE)
                .deadLetterHandleNewException(false)
                .logNewException(false)
                .logExhausted(false)
                .retriesExhaustedLogLevel(LoggingLevel.DEBUG);
    }
}
