package dev.serai.delivery.subscriber;

import dev.serai.concurrent.Loop;
import dev.serai.event.Excerpt;
import dev.serai.resource.SubscriberSpec;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * Sends events to a Camel endpoint, each in a fresh exchange. Producers may block, so they run off the loop, and start
 * with the first event so that a bus can start while a subscriber is away.
 */
final class EndpointSubscriber implements Subscriber {

    private final SubscriberSpec spec;
    private final int concurrency;
    private final EndpointMessages messages;
    private final Secrets secrets;
    private final CamelContext context;
    private final Loop loop;
    private final Executor blocking;

    /** Includes calls that have timed out and still hold a thread. */
    private final AtomicInteger running = new AtomicInteger();

    private volatile @Nullable AsyncProducer producer;

    EndpointSubscriber(
            SubscriberSpec spec, int concurrency, boolean fedBack, CamelContext context, Loop loop, Executor blocking) {
        this.spec = spec;
        this.concurrency = concurrency;
        this.messages = new EndpointMessages(spec, fedBack);
        this.secrets = new Secrets(spec);
        this.context = context;
        this.loop = loop;
        this.blocking = blocking;
    }

    @Override
    public void send(Parcel parcel, Consumer<Reply> done) {
        if (running.get() >= 2 * concurrency) {
            done.accept(Reply.away("earlier calls that timed out have not returned"));
            return;
        }
        CompletableFuture<Reply> reply = Reply.within(spec.timeout(), loop, done);
        running.incrementAndGet();
        blocking.execute(() -> call(parcel, reply).thenAccept(ended -> {
            running.decrementAndGet();
            reply.complete(ended);
        }));
    }

    @Override
    public void close() {
        AsyncProducer started = producer;
        if (started != null) {
            ServiceHelper.stopAndShutdownServices(started, started.getEndpoint());
        }
    }

    private CompletableFuture<Reply> call(Parcel parcel, CompletableFuture<Reply> timeOut) {
        AsyncProducer started;
        try {
            started = producer();
        } catch (Exception e) {
            return CompletableFuture.completedFuture(Reply.away(secrets.hide(Excerpt.of(e))));
        }
        // Sent now, it could arrive after the events that follow its retry.
        if (timeOut.isDone()) {
            return timeOut;
        }
        CompletableFuture<Reply> ended = new CompletableFuture<>();
        try {
            Exchange exchange = started.getEndpoint().createExchange(ExchangePattern.InOnly);
            messages.fill(exchange, parcel);
            started.process(exchange, sync -> ended.complete(RouteReplies.of(exchange, spec)));
        } catch (RuntimeException | Error e) {
            ended.complete(RouteReplies.failed(e, spec));
        }
        return ended;
    }

    private AsyncProducer producer() throws Exception {
        AsyncProducer started = producer;
        return started != null ? started : start();
    }

    private synchronized AsyncProducer start() throws Exception {
        AsyncProducer started = producer;
        if (started == null) {
            // A test finds its mock in the context.
            Endpoint endpoint = spec.uri().scheme().equals("mock")
                    ? context.getEndpoint(spec.uri().text())
                    : messages.uri().create(context);
            ServiceHelper.startService(endpoint.getComponent(), endpoint);
            started = endpoint.createAsyncProducer();
            ServiceHelper.startService(started);
            producer = started;
        }
        return started;
    }
}
