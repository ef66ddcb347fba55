package dev.serai.admin;

import dev.serai.admission.GeneratedSchemas;
import dev.serai.admission.HealthChecker;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Engine;
import dev.serai.config.compile.Subscription;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.delivery.DeliveryService;
import dev.serai.engine.Log;
import dev.serai.event.Limits;
import dev.serai.health.HealthSnapshot;
import dev.serai.history.RunRecordStore;
import dev.serai.json.SafeText;
import dev.serai.publish.InlineDelivery;
import dev.serai.state.BacklogReader;
import dev.serai.state.RemovedSubscriptions;
import dev.serai.state.SubscriptionReconciler;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The parts of a running bus that the admin operations use. Each call reflects the configuration at the time of the call. */
public interface AdminContext {
    /** The maximum time for which a status waits for a broker or for the delivery loops. */
    Duration STATUS_TIMEOUT = Duration.ofSeconds(5);

    /**
     * An engine whose log this instance has opened.
     *
     * @param reachable whether it is ready, and its broker has answered the latest probe
     */
    record OpenEngine(
            Engine engine,
            Log log,
            SubscriptionReconciler reconciler,
            BacklogReader backlogs,
            boolean ready,
            boolean reachable) {}

    Catalog catalog();

    List<OpenEngine> engines();

    DeliveryService delivery();

    InlineDelivery inline();

    HealthChecker health();

    /** Returns the health of the engines, the feeds and the dead-letter queue on this instance. Does not block. */
    HealthSnapshot healthSnapshot();

    InstanceReporter instances();

    /** Returns an executor whose tasks may block. */
    Executor workers();

    GeneratedSchemas generated();

    RunRecordStore runStore();

    DeadLetterQueue deadLetters();

    Limits limits();

    Clock clock();

    /** Returns all engines, or throws a {@link RequestRejectedException} if one of them is not ready. */
    default List<OpenEngine> readyEngines() {
        List<OpenEngine> engines = engines();
        engines.stream().filter(engine -> !engine.ready()).findFirst().ifPresent(engine -> {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.UNAVAILABLE,
                    "the engine " + engine.engine().name() + " is not ready");
        });
        return engines;
    }

    /** Asks an engine on another thread. The result is empty if the engine is unreachable, fails, or takes longer than {@link #STATUS_TIMEOUT}. */
    default <T> CompletableFuture<Optional<T>> ask(OpenEngine engine, Supplier<T> question) {
        // The engine's own status says why it does not answer.
        return !engine.reachable()
                ? CompletableFuture.completedFuture(Optional.empty())
                : CompletableFuture.supplyAsync(() -> Optional.of(question.get()), workers())
                        .orTimeout(STATUS_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                        .exceptionally(unanswered -> Optional.empty());
    }

    /** Returns the backlogs that a namespace's removed subscriptions have left. Blocks. */
    default List<RemovedSubscriptions.Backlog> abandonedBacklogs(String namespace) {
        return engines().stream()
                .flatMap(engine -> {
                    RemovedSubscriptions removed = engine.reconciler().removed();
                    List<RemovedSubscriptions.Backlog> uncounted = removed.uncountedBacklogs(namespace);
                    return uncounted.isEmpty()
                            ? Stream.empty()
                            : ask(engine, () -> removed.backlogs(namespace)).join().orElse(uncounted).stream();
                })
                .toList();
    }

    /** Returns an active subscription, or throws a {@link RequestRejectedException} if none has this name. */
    default Subscription subscription(String namespace, String name) {
        Subscription subscription = catalog().subscription(namespace + "/" + name);
        if (subscription == null) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.NOT_FOUND, "there is no active subscription " + SafeText.quote(name));
        }
        return subscription;
    }
}
