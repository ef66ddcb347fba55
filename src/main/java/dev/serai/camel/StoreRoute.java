package dev.serai.camel;

import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.health.WriteOutcomes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Route;
import org.apache.camel.ShutdownRoute;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.support.AsyncProcessorConverterHelper;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.service.ServiceHelper;

/**
 * The end of the dead-letter route: it leads from {@code serai:store} to the endpoint of one dead-letter queue, which is {@code
 * aws2-sqs:NAME} or {@code serai:table}. It carries one exchange for each SQS message or table row. A reload that changes the queue
 * replaces the route. Thread-safe.
 */
public final class StoreRoute {
    public static final String ROUTE_ID = "serai-store";

    /** How long a dead letter waits for the route to be added, after the bus has opened or has switched to this queue. */
    private static final int MAX_START_WAIT_SECONDS = 10;

    private final DeadLetterQueue queue;
    private final WriteOutcomes outcomes = new WriteOutcomes(System::nanoTime);

    /** Completes when the route has first started. */
    private final CompletableFuture<Route> started = new CompletableFuture<>();

    public StoreRoute(DeadLetterQueue queue) {
        this.queue = queue;
    }

    public DeadLetterQueue queue() {
        return queue;
    }

    public WriteOutcomes outcomes() {
        return outcomes;
    }

    public void addTo(CamelContext context) throws Exception {
        RouteBuilder.addRoutes(context, this::define);
    }

    private void define(RouteBuilder routes) {
        routes.from("serai:store")
                .routeId(ROUTE_ID)
                .routeDescription(
                        "Ends the dead-letter route. A dead letter that is too large for one SQS message passes"
                                + " in parts, with its manifest last.")
                .routeConfigurationId(DeadLetterChannel.ROUTE_CONFIGURATION)
                .errorHandler(routes.noErrorHandler())
                .streamCache("false")
                // The routes that Camel is stopping may still have dead letters to store.
                .shutdownRoute(ShutdownRoute.Defer)
                .routePolicy(new RoutePolicySupport() {
                    @Override
                    public void onStart(Route route) {
                        started.complete(route);
                    }
                })
                .to(new QueueEndpoint(queue.address(), routes.getContext()));
    }

    /**
     * Stores a dead letter without blocking. The result succeeds only once the queue has confirmed every write.
     *
     * @param exchangeId the id of the exchange in the dead-letter route, which becomes the correlation id of this route's exchanges
     */
    CompletableFuture<?> store(DeadLetter deadLetter, String exchangeId) {
        return started.copy()
                .orTimeout(MAX_START_WAIT_SECONDS, TimeUnit.SECONDS)
                .exceptionallyCompose(timeout -> CompletableFuture.failedFuture(notRunning()))
                .thenCompose(route -> queue.store(deadLetter, write -> send(route, write, exchangeId)))
                .whenComplete((stored, failure) -> {
                    if (failure == null) {
                        outcomes.recordSuccess();
                    } else {
                        outcomes.recordFailure(failure);
                    }
                });
    }

    private static CompletableFuture<Void> send(Route route, DeadLetterQueue.Write write, String correlationId) {
        // Camel creates a new consumer each time the route starts.
        Consumer consumer = route.getConsumer();
        if (consumer == null || !ServiceHelper.isStarted(consumer)) {
            return CompletableFuture.failedFuture(notRunning());
        }
        QueueEndpoint.PendingWrite pending = new QueueEndpoint.PendingWrite(write);
        Exchange exchange = consumer.getEndpoint().createExchange();
        Exchanges.start(exchange, pending, write.body());
        exchange.getMessage().getHeaders().putAll(write.headers());
        exchange.setProperty(ExchangePropertyKey.CORRELATION_ID, correlationId);
        return ConfirmedSend.start(
                AsyncProcessorConverterHelper.convert(consumer.getProcessor()),
                exchange,
                pending::isConfirmed,
                "the route " + ROUTE_ID + " ended before the dead-letter queue");
    }

    private static IllegalStateException notRunning() {
        return new IllegalStateException("the route " + ROUTE_ID + " is not running");
    }
}
