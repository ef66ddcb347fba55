package dev.serai.runtime;

import static java.util.Objects.requireNonNull;

import dev.serai.admission.Admission;
import dev.serai.admission.GatewayPolicy;
import dev.serai.admission.GeneratedSchemas;
import dev.serai.admission.Health;
import dev.serai.admission.Namespace;
import dev.serai.camel.Bus;
import dev.serai.camel.Entrances;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.catalog.Feed;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.SqsQueue;
import dev.serai.deadletter.TableQueue;
import dev.serai.delivery.Attempt;
import dev.serai.delivery.Dispatcher;
import dev.serai.delivery.EngineReader;
import dev.serai.delivery.Inline;
import dev.serai.delivery.Reading;
import dev.serai.delivery.Scheduler;
import dev.serai.delivery.subscriber.Echoes;
import dev.serai.delivery.subscriber.Subscribers;
import dev.serai.engine.Log;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.feed.FeedReader;
import dev.serai.feed.FeedRoutes;
import dev.serai.http.Served;
import dev.serai.publish.Publisher;
import dev.serai.publish.Refusals;
import dev.serai.resource.EndpointUri;
import dev.serai.schema.Fetcher;
import dev.serai.store.Database;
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
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of one bus, from the opening of its engines until they close. */
final class RunningBus implements Bus, Publisher.Outlets, AutoCloseable {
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
    private final CamelContext context;
    private final Refusals refusals = new Refusals();
    private final ExecutorService workers = Threads.elastic("serai-publish");
    private final GeneratedSchemas generated;
    private final Admission admission;
    private final Health health;
    private final Inline inline;
    private @Nullable Entrances entrances;

    RunningBus(Settings settings, Catalog catalog, CamelContext context, Clock clock) {
        this.settings = settings;
        this.catalog = catalog;
        this.context = context;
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
            boolean generates = catalog.namespaces().values().stream().anyMatch(Namespace::generatesSchemas);
            Database store = queue == null || generates ? own(Store.open(settings.data())) : null;
            deadLetters = own(queue != null ? new SqsQueue(queue, context) : new TableQueue(requireNonNull(store)));
            generated = new GeneratedSchemas(store);
            admission =
                    new Admission(catalog.namespaces(), settings.limits(), clock, own(new Fetcher(clock)), generated);
            health = own(new Health(clock));
            ExecutorService inlining = Threads.pool("serai-inline", 4);
            opened.push(inlining::shutdownNow);
            opened.push(workers::shutdown);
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
            inline = new Inline(
                    settings.limits(),
                    catalog,
                    reading -> entrances().dispatch().process(reading),
                    scheduler,
                    inlining,
                    settings.inlineDeadline());
        } catch (RuntimeException e) {
            closeAll(opened);
            throw e;
        }
        publisher = new Publisher(catalog, settings.limits(), admission, this, clock);
        for (Namespace namespace : catalog.namespaces().values()) {
            GatewayPolicy gateway = namespace.gateway();
            if (gateway != null && gateway.healthCheck() != null) {
                health.watch(gateway.metadata(), gateway.toString(), gateway.healthCheck());
            }
        }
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
    public String name() {
        return settings.name();
    }

    @Override
    public Refusals refusals() {
        return refusals;
    }

    /** Made when first needed, because a context takes no producers while it initialises. */
    @Override
    public synchronized Entrances entrances() {
        try {
            entrances = entrances != null ? entrances : own(new Entrances(context, refusals));
            return entrances;
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    @Override
    public Executor workers() {
        return workers;
    }

    @Override
    public Log writable(Engine engine) {
        return engine(engine.name()).writable();
    }

    @Override
    public CompletableFuture<Void> deliverInline(Event event) {
        return inline.deliver(event);
    }

    @Override
    public CompletableFuture<Void> store(DeadLetter letter) {
        return entrances().letters().store(letter);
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
                new Dispatcher(
                        name,
                        running.engine.spec().defaults(),
                        running.log::describe,
                        settings.limits(),
                        catalog,
                        route),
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

    Served served() {
        return new Served(
                settings.name(),
                catalog,
                settings.limits(),
                settings.publishBytes(),
                entrances().publish(),
                refusals,
                admission,
                generated,
                health,
                this::whyNotReady);
    }

    private Optional<String> whyNotReady() {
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
