package dev.serai.delivery.subscriber;

import dev.serai.admission.Refusal;
import dev.serai.catalog.Adapters;
import dev.serai.event.Excerpt;
import dev.serai.resource.SubscriberSpec;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.model.Model;
import org.apache.camel.model.OnExceptionDefinition;
import org.apache.camel.model.RouteDefinition;

/** Reads how a Camel route or producer has dealt with an event. */
public final class RouteReplies {
    /** The exchange property that says that its event is stored as a dead letter, and so is not lost. */
    public static final String LETTERED = "SeraiLettered";

    /** Matched by name, because the clients that throw them need not be on the class path. */
    private static final Set<String> AWAY = Set.of(
            "java.net.SocketException",
            "java.net.UnknownHostException",
            "java.io.InterruptedIOException",
            "java.nio.channels.ClosedChannelException",
            "java.util.concurrent.TimeoutException",
            "java.util.concurrent.RejectedExecutionException",
            "org.apache.camel.ExchangeTimedOutException",
            "org.apache.camel.component.direct.DirectConsumerNotAvailableException",
            "software.amazon.awssdk.core.exception.SdkClientException");

    private RouteReplies() {}

    /** A failure that an error handler has swallowed is still one. What {@code doCatch} has caught is the route's own business. */
    public static Reply of(Exchange exchange, SubscriberSpec spec) {
        Throwable caught = (Throwable) exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT);
        if (exchange.getException() != null) {
            return failed(exchange.getException(), spec);
        }
        if (caught != null
                && exchange.getProperty(LETTERED) == null
                && (exchange.getExchangeExtension().isFailureHandled() || mayHaveContinued(exchange))) {
            return failed(caught, spec);
        }
        return exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()
                ? Reply.error("its route rolled back")
                : Reply.ACCEPTED;
    }

    /** Whether it is the refusal of a hop too many, which the publish route gives only once it has stored the dead letter. */
    public static boolean isLettered(Throwable failure) {
        return causes(failure)
                .anyMatch(cause -> cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.LOOP);
    }

    /** Whether it comes from publishing, and a later try may not meet it. */
    public static boolean isPassing(Throwable failure) {
        return causes(failure).anyMatch(Refusal::isPassing);
    }

    static Reply failed(Throwable failure, SubscriberSpec spec) {
        if (isLettered(failure)) {
            return Reply.ACCEPTED;
        }
        String why = new Secrets(spec).hide(Excerpt.of(failure));
        boolean away = isPassing(failure)
                || causes(failure)
                        .flatMap(cause ->
                                Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass))
                        .anyMatch(type -> AWAY.contains(type.getName()));
        return away || (spec.uri().scheme().equals(Adapters.SQS) && SqsFaults.isAway(failure))
                ? Reply.away(why)
                : Reply.error(why);
    }

    /** The exchange does not tell a {@code continued} of the host's from a {@code doCatch}, so the route's definition must. */
    private static boolean mayHaveContinued(Exchange exchange) {
        RouteDefinition route = exchange.getProperty(ExchangePropertyKey.FAILURE_ROUTE_ID) instanceof String id
                ? exchange.getContext()
                        .getCamelContextExtension()
                        .getContextPlugin(Model.class)
                        .getRouteDefinition(id)
                : null;
        return route != null
                && route.getOutputs().stream()
                        .anyMatch(step -> step instanceof OnExceptionDefinition handler
                                && !handler.isRouteScoped()
                                && (handler.getContinued() != null || handler.getContinuedPolicy() != null));
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(20);
    }
}
