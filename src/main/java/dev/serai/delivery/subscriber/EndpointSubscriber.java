package dev.serai.delivery.subscriber;

import dev.serai.admission.Refusal;
import dev.serai.catalog.Adapters;
import dev.serai.concurrent.Loop;
import dev.serai.event.Excerpt;
import dev.serai.resource.SubscriberSpec;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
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
            started.process(exchange, sync -> ended.complete(reply(exchange)));
        } catch (RuntimeException | Error e) {
            ended.complete(failed(e));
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
            Endpoint endpoint = messages.uri().create(context);
            ServiceHelper.startService(endpoint.getComponent(), endpoint);
            started = endpoint.createAsyncProducer();
            ServiceHelper.startService(started);
            producer = started;
        }
        return started;
    }

    private Reply reply(Exchange exchange) {
        if (exchange.getException() != null) {
            return failed(exchange.getException());
        }
        return exchange.isRollbackOnly() ? Reply.error("its route rolled back") : Reply.ACCEPTED;
    }

    private Reply failed(Throwable failure) {
        List<Throwable> causes = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(20)
                .toList();
        if (causes.stream()
                .anyMatch(cause -> cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.LOOP)) {
            // The publish route refuses such an event only once it has stored its dead letter.
            return Reply.ACCEPTED;
        }
        String why = secrets.hide(Excerpt.of(failure));
        boolean away = causes.stream().anyMatch(Refusal::isPassing)
                || causes.stream()
                        .flatMap(cause ->
                                Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass))
                        .anyMatch(type -> AWAY.contains(type.getName()));
        return away || (spec.uri().scheme().equals(Adapters.SQS) && SqsFaults.isAway(failure))
                ? Reply.away(why)
                : Reply.error(why);
    }
}
