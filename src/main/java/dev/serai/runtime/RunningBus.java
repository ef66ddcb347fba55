package dev.serai.runtime;

import dev.serai.admission.Admission;
import dev.serai.admission.GeneratedSchemas;
import dev.serai.admission.Health;
import dev.serai.camel.Bus;
import dev.serai.camel.Entrances;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.catalog.Feed;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Serial;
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
import dev.serai.event.Limits;
import dev.serai.feed.FeedReader;
import dev.serai.feed.FeedRoutes;
import dev.serai.history.Runs;
import dev.serai.history.SqlLedger;
import dev.serai.http.Served;
import dev.serai.operate.Configuration;
import dev.serai.operate.Running;
import dev.serai.publish.Publisher;
import dev.serai.publish.Refusals;
import dev.serai.resource.Document;
import dev.serai.resource.EndpointUri;
import dev.serai.schema.Fetcher;
import dev.serai.store.Database;
import java.time.Clock;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of one bus, from the opening of its engines until they close. */
final class RunningBus implements Bus, Running, Publisher.Outlets, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunningBus.class);
    private static final int SWEEP_SECONDS = 10;

    private final Settings settings;
    private final CamelContext context;
    private final Clock clock;

    /** Closed in the reverse of the order that they were opened in. */
    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    private final Map<String, RunningEngine> engines = new ConcurrentHashMap<>();
    private final Refusals refusals = new Refusals();
    private final ExecutorService workers = Threads.elastic("serai-work");
    private final Configuration configuration;
    private final List<Object> fingerprint;
    private final Database store;
    private final Runs runs;
    private final Feeds feeds;
    private final Subscribers subscribers;
    private final Scheduler scheduler;
    private final GeneratedSchemas generated;
    private final Fetcher fetcher;
    private final Admission admission;
    private final Publisher publisher;
    private final Health health;
    private final Inline inline;
    private volatile Catalog catalog;
    private volatile DeadLetterQueue deadLetters;
    private volatile @Nullable Reloader reloader;
    private @Nullable Entrances entrances;

    RunningBus(Settings settings, CamelContext context, Clock clock) {
        this.settings = settings;
        this.context = context;
        this.clock = clock;
        fingerprint = settings.config() == null ? List.of() : Document.fingerprint(settings.config());
        configuration = settings.configuration(context);
        try {
            opened.push(workers::shutdownNow);
            store = own(settings.openStore());
            catalog = configuration.load(store);
            // On local engines alone there is no other instance, whatever another bus is called.
            Optional<Engine> shared = catalog.engines().stream()
                    .filter(engine -> !engine.isLocal())
                    .findFirst();
            Echoes echoes = new Echoes(
                    shared.isPresent() ? settings.name() : UUID.randomUUID().toString());
            deadLetters = openQueue(catalog);
            generated = new GeneratedSchemas(store);
            fetcher = own(new Fetcher(clock));
            admission = new Admission(() -> catalog.namespaces(), settings.limits(), clock, fetcher, generated);
            publisher = new Publisher(this::catalog, settings.limits(), admission, this, clock);
            health = own(new Health(clock));
            runs = new Runs(store, settings.runsRetention(), clock);
            SqlLedger ledger = new SqlLedger(store, settings.ledgerRetention(), clock, new Serial(workers));
            ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(Threads.named("serai-sweep"));
            opened.push(sweeper::shutdownNow);
            sweeper.scheduleWithFixedDelay(
                    () -> CompletableFuture.allOf(ledger.sweep(), runs.sweep())
                            .exceptionally(triedAgainLater -> null)
                            .join(),
                    SWEEP_SECONDS,
                    SWEEP_SECONDS,
                    TimeUnit.SECONDS);
            ExecutorService inlining = Threads.pool("serai-inline", 4);
            opened.push(inlining::shutdownNow);
            NettyLoop loop = new NettyLoop("serai-deliver");
            subscribers = own(new Subscribers(settings.limits(), echoes, loop, context, clock));
            opened.push(loop);
            scheduler = new Scheduler(
                    settings.limits(),
                    settings.deliveryBytes(),
                    ledger,
                    runs::keep,
                    loop,
                    workers,
                    clock,
                    new Random());
            scheduler.configure(subscribers.targets(catalog));
            inline = new Inline(
                    settings.limits(),
                    this::catalog,
                    reading -> entrances().dispatch().process(reading),
                    scheduler,
                    inlining,
                    settings.inlineDeadline());
            catalog.engines().forEach(engine -> open(engine, catalog));
            var leases = all(engines.values().stream()
                            .map(engine -> engine.ready)
                            .toList())
                    .thenApply(ready ->
                            shared.map(engine -> engine(engine.name()).log.state()));
            feeds = new Feeds(new FeedReader.Host(settings.name(), settings.limits(), echoes, leases, context, clock));
        } catch (RuntimeException e) {
            closeAll(opened);
            throw e;
        }
        catalog.feeds().forEach(feeds::declare);
        health.watch(catalog.healthChecks());
        configuration.attach(this);
    }

    /** Once the routes run: from now on, changed resources are applied. */
    void watch() {
        reloader = new Reloader(configuration, fingerprint);
    }

    @Override
    public void check(Catalog next) {
        Optional.ofNullable(settings.address()).ifPresent(address -> address.check(next.clients()));
        engines.values().forEach(engine -> engine.check(catalog, next));
    }

    /** Whatever an event is routed by learns of a subscription only after the scheduler has. */
    @Override
    public void apply(Catalog next) {
        Catalog before = catalog;
        List<Engine> added = next.engines().stream()
                .filter(engine -> !engines.containsKey(engine.name()))
                .toList();
        added.forEach(engine -> open(engine, next));
        scheduler.configure(subscribers.targets(next));
        engines.values().forEach(engine -> engine.steering.follow(next));
        if (!Objects.equals(before.deadLetterQueue(), next.deadLetterQueue())) {
            deadLetters = openQueue(next);
        }
        catalog = next;
        fetcher.forget();
        health.watch(next.healthChecks());
        added.forEach(engine -> PackedRoutes.add(context, engine));
        engines.values().stream().filter(RunningEngine::isReady).forEach(engine -> engine.steering.tend());
        try {
            for (Feed feed : before.feeds().stream()
                    .filter(old -> !next.feeds().contains(old))
                    .toList()) {
                PackedRoutes.remove(context, feed);
                feeds.forget(feed);
            }
            for (Feed feed : next.feeds().stream()
                    .filter(fresh -> !before.feeds().contains(fresh))
                    .toList()) {
                feeds.declare(feed);
                PackedRoutes.add(context, settings.name(), feed);
            }
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    @Override
    public Catalog catalog() {
        return catalog;
    }

    @Override
    public List<Opened> engines() {
        return catalog.engines().stream()
                .map(engine -> engine(engine.name()))
                .map(engine -> new Opened(engine.engine, engine.log, engine.steering, engine.isReady()))
                .toList();
    }

    @Override
    public Scheduler scheduler() {
        return scheduler;
    }

    @Override
    public Inline inline() {
        return inline;
    }

    @Override
    public Health health() {
        return health;
    }

    @Override
    public GeneratedSchemas generated() {
        return generated;
    }

    @Override
    public Runs runs() {
        return runs;
    }

    @Override
    public Limits limits() {
        return settings.limits();
    }

    @Override
    public Clock clock() {
        return clock;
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
    public CompletableFuture<?> deliverInline(Event event) {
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
                new Dispatcher(name, running.engine.spec().defaults(), running.log::describe, settings.limits(), route),
                running.steering,
                scheduler));
    }

    @Override
    public void stopReading(String name) {
        Optional.ofNullable(engines.get(name)).ifPresent(RunningEngine::stopReading);
    }

    @Override
    public void startFeeding(String key, UnaryOperator<EndpointUri> options, FeedRoutes routes) {
        feeds.start(key, options, routes);
    }

    @Override
    public void stopFeeding(String key) {
        feeds.stop(key);
    }

    /** Completes once events published from then on will be delivered, or fails as soon as that can never be. */
    CompletableFuture<Void> ready() {
        return all(Stream.concat(engines.values().stream().map(engine -> engine.ready), feeds.tried().values().stream())
                .toList());
    }

    Served served() {
        return new Served(
                settings.name(),
                this,
                configuration,
                settings.store() != null,
                settings.publishBytes(),
                entrances().publish(),
                refusals,
                admission.warned(),
                this::whyNotReady);
    }

    Optional<String> whyNotReady() {
        return Stream.concat(
                        engines.values().stream()
                                .filter(engine -> !engine.isReady())
                                .map(running -> "engine " + running.engine.name()),
                        feeds.tried().entrySet().stream()
                                .filter(feed -> !feed.getValue().isDone()
                                        || feed.getValue().isCompletedExceptionally())
                                .map(feed -> "feed " + feed.getKey()))
                .findFirst()
                .map(part -> "the " + part + " is not ready, and the bus's log says why");
    }

    /** Lets the feeds' records and the deliveries under way finish, and saves the positions. */
    void drain() {
        Optional.ofNullable(reloader).ifPresent(Reloader::close);
        feeds.stopAll();
        engines.values().forEach(RunningEngine::requestStop);
        engines.values().forEach(RunningEngine::stopReading);
        if (!opened.isEmpty()) {
            scheduler
                    .flush()
                    .orTimeout(5, TimeUnit.SECONDS)
                    .exceptionally(logged -> null)
                    .join();
        }
    }

    @Override
    public void close() {
        drain();
        closeAll(opened);
    }

    private void open(Engine engine, Catalog of) {
        engines.put(
                engine.name(),
                own(new RunningEngine(
                        engine, engine.open(settings.name(), settings.data(), context, clock), of, scheduler, clock)));
    }

    /** One that a reload replaces stays open, for the letters that are on their way to it. */
    private DeadLetterQueue openQueue(Catalog of) {
        EndpointUri queue = of.deadLetterQueue();
        return own(queue != null ? new SqsQueue(queue, context) : new TableQueue(store));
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
