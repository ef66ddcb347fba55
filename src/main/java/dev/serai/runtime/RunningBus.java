package dev.serai.runtime;

import static java.util.Objects.requireNonNull;

import dev.serai.camel.Bus;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.catalog.Feed;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.SqsQueue;
import dev.serai.deadletter.TableQueue;
import dev.serai.delivery.Attempt;
import dev.serai.delivery.Dispatcher;
import dev.serai.delivery.EngineReader;
import dev.serai.delivery.Reading;
import dev.serai.delivery.Scheduler;
import dev.serai.delivery.subscriber.Echoes;
import dev.serai.delivery.subscriber.Subscribers;
import dev.serai.engine.Log;
import dev.serai.event.Excerpt;
import dev.serai.feed.FeedReader;
import dev.serai.feed.FeedRoutes;
import dev.serai.publish.Publisher;
import dev.serai.resource.EndpointUri;
import dev.serai.store.Store;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of one bus, from the opening of its engines until they close. */
final class RunningBus implements Bus, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunningBus.class);

    private final Settings settings;
    private final Catalog catalog;

    /** Closed in the reverse of the order that they were opened in. */
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    private final Map<String, RunningEngine> engines = new LinkedHashMap<>();
    private final Map<String, FeedReader> feeds = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<Void>> feedsTried = new LinkedHashMap<>();
    private final FeedReader.Host feedHost;
    private final DeadLetterQueue deadLetters;
    private final Scheduler scheduler;
    private final Publisher publisher;

    RunningBus(Settings settings, Catalog catalog, CamelContext context, Clock clock) {
        this.settings = settings;
        this.catalog = catalog;
        // On local engines alone there is no other instance, whatever another bus is called.
        Optional<Engine> shared =
                catalog.engines().stream().filter(engine -> !engine.isLocal()).findFirst();
        Echoes echoes = new Echoes(
                shared.isPresent() ? settings.name() : UUID.randomUUID().toString());
        try {
            for (Engine engine : catalog.engines()) {
                Log log = engine.open(settings.name(), settings.data(), context, clock);
                engines.put(engine.name(), own(new RunningEngine(engine, log, catalog.subscriptions(), clock)));
            }
            EndpointUri queue = catalog.deadLetterQueue();
            deadLetters = own(
                    queue != null ? new SqsQueue(queue, context) : new TableQueue(own(Store.open(settings.data()))));
            ExecutorService catchUp = Threads.pool("serai-catch-up", Scheduler.CATCH_UP_READERS);
            opened.push(catchUp::shutdownNow);
            NettyLoop loop = new NettyLoop("serai-deliver");
            Subscribers subscribers = own(new Subscribers(catalog, echoes, loop, context, clock));
            opened.push(loop);
            scheduler = new Scheduler(
                    catalog.subscriptions(),
                    subscribers::of,
                    settings.deliveryBytes(),
                    loop,
                    catchUp,
                    clock,
                    new Random());
        } catch (RuntimeException e) {
            closeAll(opened);
            throw e;
        }
        publisher = new Publisher(
                catalog, settings.limits(), engine -> engine(engine.name()).writable());
        catalog.feeds().forEach(feed -> feedsTried.put(feed.key(), new CompletableFuture<>()));
        var leases = all(engines.values().stream().map(engine -> engine.ready).toList())
                .thenApply(
                        ready -> shared.map(engine -> engine(engine.name()).log.state()));
        feedHost = new FeedReader.Host(settings.name(), settings.limits(), echoes, leases, context, clock);
    }

    @Override
    public Publisher publisher() {
        return publisher;
    }

    @Override
    public DeadLetterQueue deadLetters() {
        return deadLetters;
    }

    @Override
    public void deliverThrough(Attempt.@Nullable Route route) {
        scheduler.deliverThrough(route);
    }

    @Override
    public void startReading(String name, Reading.Route route) {
        RunningEngine running = engine(name);
        running.startReading(new EngineReader(
                running.log,
                new Dispatcher(running.engine, running.log, settings.limits(), catalog, route),
                scheduler));
    }

    @Override
    public void stopReading(String name) {
        Optional.ofNullable(engines.get(name)).ifPresent(RunningEngine::stopReading);
    }

    @Override
    public void startFeeding(String key, UnaryOperator<EndpointUri> options, FeedRoutes routes) {
        Feed feed = catalog.feeds().stream()
                .filter(each -> each.key().equals(key) && !feeds.containsKey(key))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("there is no feed " + Excerpt.quote(key) + " without a route"));
        FeedReader reader = new FeedReader(feed, options.apply(feed.spec().uri()), routes, feedHost);
        feeds.put(key, reader);
        CompletableFuture<Void> tried = requireNonNull(feedsTried.get(key));
        reader.start().thenRun(() -> tried.complete(null)).exceptionally(failure -> {
            LOG.error(Excerpt.of(failure));
            tried.completeExceptionally(failure);
            return null;
        });
    }

    @Override
    public void stopFeeding(String key) {
        Optional.ofNullable(feeds.remove(key)).ifPresent(FeedReader::close);
    }

    /** Completes once events published from then on will be delivered, or fails as soon as that can never be. */
    CompletableFuture<Void> ready() {
        return all(Stream.concat(engines.values().stream().map(engine -> engine.ready), feedsTried.values().stream())
                .toList());
    }

    Optional<String> whyNotReady() {
        return Stream.concat(
                        engines.values().stream()
                                .filter(engine -> !engine.isReady())
                                .map(running -> "engine " + running.engine.name()),
                        feedsTried.entrySet().stream()
                                .filter(feed -> !feed.getValue().isDone()
                                        || feed.getValue().isCompletedExceptionally())
                                .map(feed -> "feed " + feed.getKey()))
                .findFirst()
                .map(part -> "the " + part + " is not ready, and the bus's log says why");
    }

    /** Lets the feeds' records and the deliveries under way finish, and saves the positions. */
    void drain() {
        feeds.values().forEach(FeedReader::requestStop);
        feedsTried.keySet().forEach(this::stopFeeding);
        engines.values().forEach(RunningEngine::requestStop);
        engines.values().forEach(RunningEngine::stopReading);
    }

    @Override
    public void close() {
        drain();
        closeAll(opened);
    }

    private RunningEngine engine(String name) {
        RunningEngine engine = engines.get(name);
        if (engine == null) {
            throw new IllegalArgumentException("there is no engine named " + Excerpt.quote(name));
        }
        return engine;
    }

    private <T extends AutoCloseable> T own(T part) {
        opened.push(part);
        return part;
    }

    /** Fails with the first that does. */
    private static CompletableFuture<Void> all(List<CompletableFuture<Void>> parts) {
        CompletableFuture<Void> all = CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new));
        parts.forEach(part -> part.exceptionally(failure -> {
            all.completeExceptionally(failure);
            return null;
        }));
        return all;
    }

    private static void closeAll(Deque<AutoCloseable> parts) {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (Exception e) {
                LOG.warn("A part of the bus did not close: {}", Excerpt.of(e));
            }
        }
    }
}
