package dev.serai.runtime;

import dev.serai.admin.InstanceReporter;
import dev.serai.admission.Admission;
import dev.serai.admission.HealthChecker;
import dev.serai.camel.RouteProducers;
import dev.serai.concurrent.FairExecutor;
import dev.serai.concurrent.Futures;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Engine;
import dev.serai.config.store.CatalogTarget;
import dev.serai.deadletter.DeadLetter;
import dev.serai.delivery.DeliveryDependencies;
import dev.serai.delivery.DeliveryService;
import dev.serai.event.Event;
import dev.serai.feed.FeedReader;
import dev.serai.health.HealthSnapshot;
import dev.serai.publish.InlineDelivery;
import dev.serai.publish.PublishCounters;
import dev.serai.publish.Publisher;
import dev.serai.schema.SchemaFetcher;
import dev.serai.state.ReconcilerDependencies;
import dev.serai.store.Database;
import dev.serai.subscriber.LoopbackMarker;
import dev.serai.subscriber.handler.ReceiverRegistry;
import dev.serai.tracing.HostTelemetry;
import dev.serai.tracing.Tracing;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;
import org.jspecify.annotations.Nullable;

/** Builds the parts of one bus that publish, read and deliver, and switches them to each new catalog. Thread-safe. */
final class BusComponents implements CatalogTarget, Publisher.Destinations {
    private static final int INLINE_THREADS = 4;
    private static final int MIN_EXPRESSION_THREADS = 4;
    private static final Duration QUICK_EXPRESSION = Duration.ofMillis(10);

    final BusEnvironment environment;
    final BusStorage storage;
    final PublishCounters counters = new PublishCounters();
    final @Nullable Tracing tracing;
    final Admission admission;
    final Publisher publisher;
    final HealthChecker healthChecker;
    final DeliveryService delivery;
    final InlineDelivery inline;
    final EngineRegistry engines;
    final FeedRegistry feeds;
    final InstanceReporter instances;

    final List<NettyLoop> loops;

    private final SchemaFetcher fetcher;
    private final SubscriberFactory subscribers;
    private final Consumer<Catalog> onEnginesOpened;
    private volatile Catalog catalog;
    private @Nullable RouteProducers producers;

    /** {@code onEnginesOpened} gets each catalog once its engines are open, and before any event is stored under it. */
    BusComponents(
            BusEnvironment environment,
            Database database,
            Catalog initial,
            ReceiverRegistry receivers,
            Consumer<Catalog> onEnginesOpened) {
        Settings settings = environment.settings();
        Closeables closeables = environment.closeables();
        CamelContext context = environment.context();
        Clock clock = environment.clock();
        this.environment = environment;
        this.onEnginesOpened = onEnginesOpened;
        this.catalog = initial;
        tracing = settings.tracing() ? HostTelemetry.find(context.getRegistry(), settings.name()) : null;
        storage = new BusStorage(environment, database, initial.deadLetterQueue());
        fetcher = closeables.own(new SchemaFetcher(clock));
        admission =
                new Admission(() -> catalog.namespaces(), settings.limits(), clock, fetcher, storage.generatedSchemas);
        publisher = new Publisher(this::catalog, settings.limits(), admission, this, clock);
        healthChecker = closeables.own(new HealthChecker(clock));

        // A bus that has only local engines has no other instance, even if another bus has the same name.
        Optional<Engine> shared =
                initial.engines().stream().filter(engine -> !engine.isLocal()).findFirst();
        LoopbackMarker marker = new LoopbackMarker(
                shared.isPresent() ? settings.name() : UUID.randomUUID().toString());
        ExecutorService inlineThreads = closeables.threads(Threads.boundedPool("serai-inline", INLINE_THREADS));
        FairExecutor expressions = closeables.own(new FairExecutor(
                "serai-expression",
                Math.max(MIN_EXPRESSION_THREADS, Runtime.getRuntime().availableProcessors()),
                QUICK_EXPRESSION));
        loops = IntStream.range(0, settings.shards())
                .mapToObj(index -> new NettyLoop("serai-loop-" + index))
                .toList();
        subscribers = closeables.own(
                new SubscriberFactory(settings.limits(), marker, receivers, loops, tracing, context, clock));
        loops.forEach(closeables::own);
        delivery = new DeliveryService(
                loops,
                new DeliveryDependencies(
                        settings.limits(),
                        settings.deliveryLimits(),
                        storage.ledger,
                        storage.runs::store,
                        environment.workers(),
                        expressions::newQueue,
                        clock,
                        new Random(),
                        environment.failures()));
        delivery.configure(subscribers.targets(initial));
        inline = new InlineDelivery(
                settings.limits(),
                this::catalog,
                record -> producers().dispatch().process(record),
                delivery,
                inlineThreads,
                settings.inlineDeadline(),
                clock);

        engines = new EngineRegistry(
                engine -> engine.open(settings.name(), settings.data(), context, clock),
                delivery,
                new ReconcilerDependencies(
                        delivery, storage.runs::store, storage.runs.id(), environment.failures(), clock));
        closeables.own(engines::close);
        engines.open(initial);
        onEnginesOpened.accept(initial);
        var leases = Futures.allOrFirstFailure(
                        engines.all().stream().map(engine -> engine.ready).toList())
                .thenApply(ready ->
                        shared.map(engine -> engines.get(engine.name()).log.state()));
        feeds = new FeedRegistry(new FeedReader.Host(
                settings.name(), settings.limits(), marker, leases, context, environment.failures(), clock));
        instances = new InstanceReporter(clock);
        delivery.setEngineCheck(engines::whyUnreachable);
        initial.feeds().forEach(feeds::declare);
        healthChecker.watch(initial.healthChecks());
    }

    Catalog catalog() {
        return catalog;
    }

    /** Does not block. */
    HealthSnapshot health() {
        return new HealthSnapshot(
                engines.all().stream()
                        .collect(Collectors.toMap(running -> running.engine.name(), RunningEngine::health)),
                feeds.health(),
                storage.deadLetterHealth());
    }

    /** The producers are created when they are first needed, because a CamelContext creates none while it initialises. */
    synchronized RouteProducers producers() {
        try {
            producers = producers != null
                    ? producers
                    : environment.closeables().own(new RouteProducers(environment.context(), counters, tracing));
            return producers;
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    @Override
    public void check(Catalog next) {
        environment.settings().check(next);
        engines.all().forEach(engine -> engine.check(catalog, next));
    }

    /**
     * The delivery service gets the subscriptions before anything that matches events against them. This runs under the configuration's lock, so it
     * must not touch Camel's routes. {@link CatalogRoutes} changes those afterwards.
     */
    @Override
    public void apply(Catalog next) {
        engines.open(next);
        onEnginesOpened.accept(next);
        delivery.configure(subscribers.targets(next));
        engines.all().forEach(engine -> engine.reconciler.setCatalog(next));
        storage.setDeadLetterQueue(next.deadLetterQueue());
        catalog = next;
        fetcher.clearCache();
        healthChecker.watch(next.healthChecks());
        engines.reconcile();
    }

    @Override
    public CompletableFuture<Void> append(Engine engine, List<Event> events) {
        return engines.get(engine.name()).append(events);
    }

    @Override
    public CompletableFuture<?> deliverInline(Event event) {
        return inline.deliver(event);
    }

    @Override
    public CompletableFuture<Void> store(DeadLetter deadLetter) {
        return producers().deadLetters().store(deadLetter);
    }
}
