package dev.serai.delivery.subscriber;

import dev.serai.catalog.Adapters;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Feed;
import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Crew;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.engine.Outlet;
import dev.serai.event.Limits;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.Reach;
import dev.serai.resource.SubscriberSpec;
import dev.serai.resource.SubscriptionDraft;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Makes and keeps what each subscription calls. For one thread at a time. */
public final class Subscribers implements AutoCloseable {
    /** All that a subscriber is made from. One that a reload leaves the same is kept, with its connections. */
    private record Recipe(
            String key, SubscriberSpec spec, int concurrency, boolean fedBack, boolean heard, Reach reach) {}

    private final ExecutorService blocking = Threads.elastic("serai-subscriber");
    private final Executor calls = new Crew(blocking);

    /** Subscriptions with one address share its connections, and their writes its groups. */
    private final Map<EndpointUri, Outlet> outlets = new HashMap<>();

    private final Map<Recipe, Subscriber> subscribers = new HashMap<>();
    private final Set<AutoCloseable> replaced = ConcurrentHashMap.newKeySet();
    private final Echoes echoes;
    private final Receivers receivers;
    private final int mostAnswer;
    private final NettyLoop loop;
    private final CamelContext context;
    private final HttpConnections connections;

    public Subscribers(
            Limits limits, Echoes echoes, Receivers receivers, NettyLoop loop, CamelContext context, Clock clock) {
        this.mostAnswer = limits.eventBytes();
        this.echoes = echoes;
        this.receivers = receivers;
        this.loop = loop;
        this.context = context;
        this.connections = new HttpConnections(loop, blocking, clock);
    }

    /** What an earlier catalog had and this one lacks is closed once its calls have ended. */
    public List<Target> targets(Catalog catalog) {
        Set<Recipe> unused = new HashSet<>(subscribers.keySet());
        List<Target> targets = new ArrayList<>();
        for (Subscription subscription : catalog.subscriptions()) {
            SubscriberSpec spec = subscription.subscriber();
            List<Feed> feeds = catalog.feeds().stream()
                    .filter(feed -> feed.spec().uri().scheme().equals(spec.uri().scheme()))
                    .toList();
            Recipe recipe = new Recipe(
                    subscription.key(),
                    spec,
                    subscription.spec().concurrency(),
                    !feeds.isEmpty(),
                    feeds.stream().anyMatch(feed -> feed.kind() == Feed.Kind.PUB_SUB),
                    subscription.reach());
            unused.remove(recipe);
            SubscriberSpec webhook = subscription.webhook();
            targets.add(new Target(
                    subscription,
                    subscribers.computeIfAbsent(recipe, this::make),
                    webhook == null
                            ? null
                            : new HttpSubscriber(webhook, mostAnswer, subscription.reach(), connections)));
        }
        unused.forEach(recipe -> closeLater(subscribers.remove(recipe), recipe));
        Set<EndpointUri> used =
                subscribers.keySet().stream().map(recipe -> recipe.spec().uri()).collect(Collectors.toSet());
        unused.stream()
                .filter(recipe -> !used.contains(recipe.spec().uri()))
                .forEach(recipe -> closeLater(outlets.remove(recipe.spec().uri()), recipe));
        return targets;
    }

    @Override
    public void close() {
        blocking.shutdownNow();
        subscribers.values().forEach(Subscriber::close);
        outlets.values().forEach(Outlet::close);
        replaced.forEach(this::closeReplaced);
    }

    /** An attempt may first wait as long again for its mutation. */
    private void closeLater(@Nullable AutoCloseable part, Recipe recipe) {
        if (part != null) {
            replaced.add(part);
            loop.schedule(2 * recipe.spec().timeout().toNanos(), () -> blocking.execute(() -> closeReplaced(part)));
        }
    }

    private void closeReplaced(AutoCloseable part) {
        try {
            if (replaced.remove(part)) {
                part.close();
            }
        } catch (Exception e) {
            LoggerFactory.getLogger(Subscribers.class).debug("A subscriber did not close", e);
        }
    }

    private Subscriber make(Recipe recipe) {
        SubscriberSpec spec = recipe.spec();
        if (spec.uri().text().equalsIgnoreCase(SubscriptionDraft.HANDLER)) {
            return new LocalSubscriber(recipe.key(), spec, receivers, loop, calls);
        }
        if (Adapters.knows(spec.uri())) {
            return new BrokerSubscriber(
                    spec,
                    outlets.computeIfAbsent(
                            spec.uri(), uri -> Adapters.of(uri, context).outlet(uri, context)),
                    loop,
                    recipe.heard() ? echoes : null);
        }
        Function<EndpointUri, Subscriber> plain = uri -> uri.isHttp()
                ? new HttpSubscriber(spec.at(uri), 0, recipe.reach(), connections)
                : new EndpointSubscriber(spec.at(uri), recipe.concurrency(), recipe.fedBack(), context, loop, calls);
        return spec.uri().hasType() ? new TypedSubscriber(spec.uri(), plain, blocking) : plain.apply(spec.uri());
    }
}
