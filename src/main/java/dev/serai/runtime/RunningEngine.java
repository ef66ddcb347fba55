package dev.serai.runtime;

import dev.serai.concurrent.Threads;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Engine;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.EngineSpec;
import dev.serai.consume.EngineReader;
import dev.serai.delivery.DeliveryService;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.engine.UnusableEngineException;
import dev.serai.event.Event;
import dev.serai.health.Health;
import dev.serai.health.StallDetector;
import dev.serai.json.SafeText;
import dev.serai.state.BacklogReader;
import dev.serai.state.ReconcilerDependencies;
import dev.serai.state.RetentionTask;
import dev.serai.state.SubscriptionReconciler;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One engine of a running bus, with its log, its reader and its retention task. */
final class RunningEngine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunningEngine.class);

    /** Claiming partitions for thousands of subscriptions is one piece of work, and takes many calls of the broker. */
    static final int MAX_READER_STALL_SECONDS = 60;

    final Engine engine;
    final Log log;
    final SubscriptionReconciler reconciler;
    final BacklogReader backlogs;

    /** Completes once every event that is appended from then on will be delivered. */
    final CompletableFuture<Void> ready = new CompletableFuture<>();

    /** Observes the reader once a second; see {@link #observeReader}. */
    private final StallDetector readerStall = new StallDetector(MAX_READER_STALL_SECONDS);

    private final EngineMonitor monitor;
    private final RetentionTask retentionTask;
    private final ScheduledExecutorService timer;
    private final AtomicReference<@Nullable EngineReader> reader = new AtomicReference<>();

    RunningEngine(
            Engine engine, Log log, Catalog catalog, DeliveryService delivery, ReconcilerDependencies dependencies) {
        this.engine = engine;
        this.reconciler = new SubscriptionReconciler(engine.name(), log, catalog, dependencies);
        this.log = log;
        this.backlogs = new BacklogReader(engine.name(), log);
        this.retentionTask = new RetentionTask(engine, log, dependencies.clock());
        this.timer = Executors.newSingleThreadScheduledExecutor(Threads.named("serai-trim-" + engine.name()));

        this.monitor = new EngineMonitor(engine, log, delivery, dependencies.clock());
        ready.thenRun(monitor::startProbing);
        if (engine.writable()) {
            ready.thenRun(() -> timer.scheduleWithFixedDelay(
                    dependencies.failures().guard("the retention task of the engine " + engine.name(), retentionTask),
                    0,
                    1,
                    TimeUnit.SECONDS));
        }
    }

    boolean isReady() {
        return ready.isDone() && !ready.isCompletedExceptionally();
    }

    /** Returns whether the engine is ready, and its broker has answered the latest probe. */
    boolean isReachable() {
        return isReady() && monitor.isReachable();
    }

    Health health() {
        return isReady() ? monitor.health(reader.get(), retentionTask.whyFull()) : monitor.beforeStart(reader.get());
    }

    /** A reader that waits for an unavailable broker is not stuck. */
    void observeReader() {
        EngineReader current = reader.get();
        readerStall.observe(current != null && isReachable() ? current.currentWork() : StallDetector.IDLE);
    }

    boolean isReaderStuck() {
        return readerStall.isStalled();
    }

    /** Works like {@link Log#append}, but throws an {@link AppendException} if the log takes no appends now. */
    CompletableFuture<Void> append(List<Event> events) {
        String why = isReady() ? retentionTask.whyFull() : "the engine " + engine.name() + " is not ready";
        if (why != null) {
            throw new AppendException(AppendException.Kind.UNAVAILABLE, why, null);
        }
        return monitor.observe(log.append(events));
    }

    /** Throws an {@link IllegalArgumentException} if {@code next} changes what a running engine cannot change, or names an offset that the log lacks. */
    void check(Catalog before, Catalog next) {
        Function<EngineSpec, List<?>> fixedFields = spec -> Arrays.asList(
                spec.uri(),
                spec.uri().hasType() ? spec.types() : null,
                spec.format(),
                spec.readOnly(),
                spec.stream(),
                spec.partitions(),
                spec.retention(),
                spec.maxBytes(),
                spec.minReplicas(),
                spec.defaults());
        if (next.engines().stream()
                .noneMatch(other -> other.name().equals(engine.name())
                        && fixedFields.apply(other.spec()).equals(fixedFields.apply(engine.spec())))) {
            throw new IllegalArgumentException("the engine " + engine.name()
                    + " was removed or redefined, which takes a restart: events in it would be left behind");
        }
        try {
            next.subscriptions().stream()
                    .filter(subscription -> isReady()
                            && !Optional.ofNullable(before.subscription(subscription.key()))
                                    .map(Subscription::start)
                                    .equals(Optional.of(subscription.start())))
                    .forEach(subscription -> reconciler.check(subscription, subscription.start()));
        } catch (UnusableEngineException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        } catch (RuntimeException unavailable) {
            LOG.debug("Engine {} cannot check the start offsets now", engine.name(), unavailable);
        }
    }

    void startReading(EngineReader next) {
        if (!reader.compareAndSet(null, next)) {
            next.close();
            throw new IllegalStateException("another route reads the engine " + engine.name());
        }
        next.start().whenComplete((done, failure) -> {
            if (failure == null) {
                ready.complete(null);
            } else {
                LOG.error(SafeText.of(failure));
                ready.completeExceptionally(failure);
            }
        });
    }

    void requestStop() {
        Optional.ofNullable(reader.get()).ifPresent(EngineReader::requestStop);
    }

    void stopReading() {
        Optional.ofNullable(reader.getAndSet(null)).ifPresent(EngineReader::close);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        monitor.close();
        backlogs.close();
        log.close();
    }
}
