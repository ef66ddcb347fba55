package dev.serai.runtime;

import dev.serai.concurrent.Threads;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Engine;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.EngineSpec;
import dev.serai.consume.EngineReader;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.engine.UnusableEngineException;
import dev.serai.json.SafeText;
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

    final Engine engine;
    final Log log;
    final SubscriptionReconciler reconciler;

    /** Completes once every event that is appended from then on will be delivered. */
    final CompletableFuture<Void> ready = new CompletableFuture<>();

    private final RetentionTask retentionTask;
    private final ScheduledExecutorService timer;
    private final AtomicReference<@Nullable EngineReader> reader = new AtomicReference<>();

    RunningEngine(Engine engine, Log log, Catalog catalog, ReconcilerDependencies dependencies) {
        this.engine = engine;
        this.reconciler = new SubscriptionReconciler(engine.name(), log, catalog, dependencies);
        this.log = log;
        this.retentionTask = new RetentionTask(engine, log, dependencies.clock());
        this.timer = Executors.newSingleThreadScheduledExecutor(Threads.named("serai-trim-" + engine.name()));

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

    /** Returns the log, or throws an {@link AppendException} if it takes no appends now. */
    Log writable() {
        String why = isReady() ? retentionTask.whyFull() : "the engine " + engine.name() + " is not ready";
        if (why != null) {
            throw new AppendException(AppendException.Kind.UNAVAILABLE, why, null);
        }
        return log;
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
        log.close();
    }
}
