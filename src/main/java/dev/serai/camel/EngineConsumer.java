package dev.serai.camel;

import dev.serai.delivery.Inbound;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.component.direct.DirectConsumerNotAvailableException;
import org.apache.camel.support.DefaultConsumer;
import org.jspecify.annotations.Nullable;

/** {@code serai:engine:NAME}: an exchange for each event that is read from the engine, live or in catch-up. */
final class EngineConsumer extends DefaultConsumer {
    private final Bus bus;
    private final String engine;

    EngineConsumer(Endpoint endpoint, Processor processor, Bus bus, String engine) {
        super(endpoint, processor);
        this.bus = bus;
        this.engine = engine;
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        AsyncProcessor route = getAsyncProcessor();
        bus.startReading(engine, inbound -> dispatch(inbound, route));
    }

    @Override
    protected void doStop() throws Exception {
        bus.stopReading(engine);
        super.doStop();
    }

    private @Nullable Throwable dispatch(Inbound inbound, AsyncProcessor route) {
        Exchange exchange = getEndpoint().createExchange();
        Exchanges.start(exchange, inbound, inbound.raw());
        CompletableFuture<Void> ended = new CompletableFuture<>();
        route.process(exchange, sync -> ended.complete(null));
        ended.join();
        // A fault that the route dealt with, and went on from, is the route's own business.
        Throwable fault = inbound.isRouted() && exchange.getException() == null ? null : Exchanges.fault(exchange);
        if (fault instanceof RejectedExecutionException || fault instanceof DirectConsumerNotAvailableException) {
            throw new IllegalStateException("the dispatch route is not running", fault);
        }
        return fault;
    }
}
