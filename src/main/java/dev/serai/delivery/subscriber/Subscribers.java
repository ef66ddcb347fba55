package dev.serai.delivery.subscriber;

import dev.serai.catalog.Subscription;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.apache.camel.CamelContext;

/** Makes and keeps the subscriber of each subscription. */
public final class Subscribers implements AutoCloseable {
    private final ExecutorService blocking = Threads.elastic("serai-subscriber");
    private final List<Subscriber> byOrdinal;

    public Subscribers(List<Subscription> subscriptions, NettyLoop loop, CamelContext context, Clock clock) {
        HttpConnections connections = new HttpConnections(loop, blocking, clock);
        byOrdinal = subscriptions.stream()
                .map(subscription -> subscription.subscriber().uri().isHttp()
                        ? new HttpSubscriber(subscription.subscriber(), connections)
                        : new EndpointSubscriber(subscription, context, loop, blocking))
                .map(Subscriber.class::cast)
                .toList();
    }

    public Subscriber of(Subscription subscription) {
        return byOrdinal.get(subscription.ordinal());
    }

    @Override
    public void close() {
        blocking.shutdownNow();
        byOrdinal.forEach(Subscriber::close);
    }
}
