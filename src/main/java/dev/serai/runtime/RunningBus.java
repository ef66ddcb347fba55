package dev.serai.runtime;

import static java.util.Objects.requireNonNull;

import dev.serai.camel.Bus;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.Threads;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.SqsQueue;
import dev.serai.deadletter.TableQueue;
import dev.serai.delivery.Attempt;
import dev.serai.delivery.Dispatcher;
import dev.serai.delivery.EngineReader;
import dev.serai.delivery.Scheduler;
import dev.serai.delivery.subscriber.Subscribers;
import dev.serai.engine.Log;
import dev.serai.engine.kafka.KafkaLog;
import dev.serai.engine.local.LocalLog;
import dev.serai.event.Excerpt;
import dev.serai.publish.Publisher;
import dev.serai.resource.EndpointUri;
import dev.serai.store.Store;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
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

    private final Map<String, Log> logs = new LinkedHashMap<>();
    private final Map<String, CompletableFuture<Void>> enrolled = new LinkedHashMap<>();
    private final Map<String, EngineReader> readers = new ConcurrentHashMap<>();
    private final DeadLetterQueue deadLetters;
    private final Scheduler scheduler;
    private final Publisher publisher;

    RunningBus(Settings settings, Catalog catalog, CamelContext context, Clock clock) {
        this.settings = settings;
        this.catalog = catalog;
        try {
            for (Engine engine : catalog.engines()) {
                logs.put(engine.name(), own(open(engine, context, clock)));
                enrolled.put(engine.name(), new CompletableFuture<>());
            }
            EndpointUri queue = catalog.deadLetterQueue();
            deadLetters = own(
                    queue != null ? new SqsQueue(queue, context) : new TableQueue(own(Store.open(settings.data()))));
            ExecutorService catchUp = Threads.pool("serai-catch-up", Scheduler.CATCH_UP_READERS);
            opened.push(catchUp::shutdownNow);
            NettyLoop loop = new NettyLoop("serai-deliver");
            Subscribers subscribers = own(new Subscribers(catalog.subscriptions(), loop, context, clock));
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
                catalog, settings.limits(), engine -> isReady(engine.name()) ? logs.get(engine.name()) : null);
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
    public void startReading(String engine, Dispatcher.Route route) {
        Log log = logs.get(engine);
        if (log == null) {
            throw new IllegalArgumentException("there is no engine named " + Excerpt.quote(engine));
        }
        EngineReader reader =
                new EngineReader(log, new Dispatcher(engine, settings.limits(), catalog, route), scheduler);
        if (readers.putIfAbsent(engine, reader) != null) {
            reader.close();
            throw new IllegalStateException("another route reads the engine " + engine);
        }
        CompletableFuture<Void> ready = requireNonNull(enrolled.get(engine));
        reader.start().whenComplete((done, failure) -> {
            if (failure == null) {
                ready.complete(null);
            } else {
                LOG.error(Excerpt.of(failure));
                ready.completeExceptionally(failure);
            }
        });
    }

    @Override
    public void stopReading(String engine) {
        EngineReader reader = readers.remove(engine);
        if (reader != null) {
            reader.close();
        }
    }

    /** Completes once events published from then on will be delivered, or fails as soon as that can never be. */
    CompletableFuture<Void> ready() {
        CompletableFuture<Void> all = CompletableFuture.allOf(enrolled.values().toArray(CompletableFuture<?>[]::new));
        enrolled.values()
                .forEach(engine -> engine.exceptionally(failure -> {
                    all.completeExceptionally(failure);
                    return null;
                }));
        return all;
    }

    Optional<String> whyNotReady() {
        return logs.keySet().stream()
                .filter(engine -> !isReady(engine))
                .findFirst()
                .map(engine -> "the engine " + engine + " is not ready, and the bus's log says why");
    }

    /** Lets the deliveries under way finish, and saves the positions. */
    void drain() {
        readers.values().forEach(EngineReader::requestStop);
        logs.keySet().forEach(this::stopReading);
    }

    @Override
    public void close() {
        drain();
        closeAll(opened);
    }

    private boolean isReady(String engine) {
        CompletableFuture<Void> ready = requireNonNull(enrolled.get(engine));
        return ready.isDone() && !ready.isCompletedExceptionally();
    }

    private Log open(Engine engine, CamelContext context, Clock clock) {
        return engine.spec().uri().scheme().equals(Engine.KAFKA)
                ? new KafkaLog(settings.name(), engine.spec(), context)
                : new LocalLog(settings.data(), engine.name(), clock);
    }

    private <T extends AutoCloseable> T own(T part) {
        opened.push(part);
        return part;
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
