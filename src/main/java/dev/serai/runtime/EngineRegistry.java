package dev.serai.runtime;

import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Engine;
import dev.serai.delivery.DeliveryService;
import dev.serai.engine.Log;
import dev.serai.json.SafeText;
import dev.serai.state.ReconcilerDependencies;
import dev.serai.state.SubscriptionReconciler;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The engines of a running bus, by name. Thread-safe. */
final class EngineRegistry {
    private static final Duration MAX_REGISTRATION_TIME = Duration.ofSeconds(20);

    private final Map<String, RunningEngine> byName = new ConcurrentHashMap<>();
    private final Function<Engine, Log> logs;
    private final DeliveryService delivery;
    private final ReconcilerDependencies dependencies;

    EngineRegistry(Function<Engine, Log> logs, DeliveryService delivery, ReconcilerDependencies dependencies) {
        this.delivery = delivery;
        this.logs = logs;
        this.dependencies = dependencies;
    }

    /** Opens the catalog's engines that are not open yet. */
    void open(Catalog catalog) {
        catalog.engines()
                .forEach(engine -> byName.computeIfAbsent(
                        engine.name(),
                        name -> new RunningEngine(engine, logs.apply(engine), catalog, delivery, dependencies)));
    }

    RunningEngine get(String name) {
        RunningEngine engine = byName.get(name);
        if (engine == null) {
            throw new IllegalArgumentException("there is no engine named " + SafeText.quote(name));
        }
        return engine;
    }

    Collection<RunningEngine> all() {
        return byName.values();
    }

    /** Names an engine that is not ready or does not answer, or returns null if there is none. Does not block. */
    @Nullable
    String whyUnreachable() {
        return all().stream()
                .filter(running -> !running.isReachable())
                .findFirst()
                .map(running -> "the engine " + running.engine.name() + " does not answer")
                .orElse(null);
    }

    /** Saves the newest catalog's start positions in each engine whose reader has started, and returns whether all of those are up to date. */
    boolean reconcile() {
        List<SubscriptionReconciler> started = all().stream()
                .map(engine -> engine.reconciler)
                .filter(reconciler -> reconciler.registered() != null)
                .toList();
        started.forEach(SubscriptionReconciler::reconcile);
        return started.stream().allMatch(SubscriptionReconciler::isUpToDate);
    }

    /** Waits until the start positions are saved, and returns false if that takes too long. */
    boolean awaitRegistration() {
        long deadline = System.nanoTime() + MAX_REGISTRATION_TIME.toNanos();
        while (!reconcile()) {
            if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
        }
        return true;
    }

    /** Lets the running deliveries of all engines finish at the same time, and saves the positions. */
    void stopReading() {
        all().forEach(RunningEngine::requestStop);
        all().forEach(RunningEngine::stopReading);
    }

    void close() {
        all().forEach(RunningEngine::close);
    }
}
