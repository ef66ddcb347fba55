package dev.serai.camel;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.AppendException;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** Enters the publish route without blocking, and reports success only if the events were seen to be stored. */
public final class PublishRoute implements AutoCloseable {
    /** One message on its way through the route. */
    static final class Request {
        private final Executor thread;
        private final @Nullable String feedNamespace;
        private volatile boolean stored;

        private Request(Executor thread, @Nullable String feedNamespace) {
            this.thread = thread;
            this.feedNamespace = feedNamespace;
        }

        /** Null unless it comes from a feed. */
        @Nullable
        String feedNamespace() {
            return feedNamespace;
        }

        Executor thread() {
            return thread;
        }

        void markStored() {
            stored = true;
        }
    }

    private final AsyncProducer route;

    public PublishRoute(CamelContext context) throws Exception {
        route = context.getEndpoint("direct:serai-publish?block=false").createAsyncProducer();
        ServiceHelper.startService(route);
    }

    /**
     * Starts the route on the calling thread.
     *
     * @param thread where the route goes on once the engine has answered
     * @param done gets null once the events are stored, and the reason otherwise
     */
    public void publish(RawRecord message, Executor thread, Consumer<@Nullable Throwable> done) {
        enter(message, new Request(thread, null), done);
    }

    void publishFromFeed(Event event, String namespace, Executor thread, Consumer<@Nullable Throwable> done) {
        enter(event, new Request(thread, namespace), done);
    }

    private void enter(Object message, Request request, Consumer<@Nullable Throwable> done) {
        Exchange exchange = route.getEndpoint().createExchange();
        Exchanges.start(exchange, request, message);
        route.process(exchange, sync -> done.accept(request.stored ? null : whyNotStored(exchange)));
    }

    @Override
    public void close() {
        ServiceHelper.stopService(route);
    }

    private static Throwable whyNotStored(Exchange exchange) {
        return requireNonNullElse(
                Exchanges.fault(exchange), AppendException.refused("a step in the publish route stopped it"));
    }
}
