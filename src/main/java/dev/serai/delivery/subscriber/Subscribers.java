package dev.serai.delivery.subscriber;

import dev.serai.catalog.Adapters;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Feed;
import dev.serai.catalog.Subscription;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.engine.Outlet;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.SubscriberSpec;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** Makes and keeps the subscriber of each subscription. */
public final class Subscribers implements AutoCloseable {
    private final ExecutorService blocking = Threads.elastic("serai-subscriber");

    /** Subscriptions with one address share its connections, and their writes its groups. */
    private final Map<EndpointUri, Outlet> outlets = new HashMap<>();

    private final NettyLoop loop;
    private final CamelContext context;
    private final HttpConnections connections;
    private final Set<String> fed;
    private final List<Subscriber> byOrdinal;

    public Subscribers(Catalog catalog, Echoes echoes, NettyLoop loop, CamelContext context, Clock clock) {
        this.loop = loop;
        this.context = context;
        this.connections = new HttpConnections(loop, blocking, clock);
        this.fed =
                catalog.feeds().stream().map(feed -> feed.spec().uri().scheme()).collect(Collectors.toSet());
        Set<String> heard = catalog.feeds().stream()
                .filter(feed -> feed.kind() == Feed.Kind.PUB_SUB)
                .map(feed -> feed.spec().uri().scheme())
                .collect(Collectors.toSet());
        this.byOrdinal = catalog.subscriptions().stream()
                .map(subscription -> make(
                        subscription,
                        heard.contains(subscription.subscriber().uri().scheme()) ? echoes : null))
                .toList();
    }

    public Subscriber of(Subscription subscription) {
        return byOrdinal.get(subscription.ordinal());
    }

    @Override
    public void close() {
        blocking.shutdownNow();
        byOrdinal.forEach(Subscriber::close);
        outlets.values().forEach(Outlet::close);
    }

    private Subscriber make(Subscription subscription, @Nullable Echoes echoes) {
        SubscriberSpec spec = subscription.subscriber();
        if (Adapters.knows(spec.uri())) {
            return new BrokerSubscriber(
                    spec,
                    outlets.computeIfAbsent(
                            spec.uri(), uri -> Adapters.of(uri, context).outlet(uri, context)),
                    loop,
                    echoes);
        }
        Function<EndpointUri, Subscriber> plain = uri -> uri.isHttp()
                ? new HttpSubscriber(spec.at(uri), connections)
                : new EndpointSubscriber(
                        spec.at(uri), subscription.concurrency(), fed.contains(uri.scheme()), context, loop, blocking);
        return spec.uri().hasType() ? new TypedSubscriber(spec.uri(), plain, blocking) : plain.apply(spec.uri());
    }
}
