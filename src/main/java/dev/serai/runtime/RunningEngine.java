package dev.serai.runtime;

import dev.serai.catalog.Engine;
import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Threads;
import dev.serai.delivery.EngineReader;
import dev.serai.delivery.Positions;
import dev.serai.delivery.Trimmer;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.event.Excerpt;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One engine of a running bus: its log, the thread that reads it and the one that trims it. */
final class RunningEngine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunningEngine.class);

    final Engine engine;
    final Log log;

    /** Completes once all that is appended from then on will be delivered. */
    final CompletableFuture<Void> ready = new CompletableFuture<>();

    private final Trimmer trimmer;
    private final ScheduledExecutorService timer;
    private final AtomicReference<@Nullable EngineReader> reader = new AtomicReference<>();

    RunningEngine(Engine engine, Log log, List<Subscription> subscriptions, Clock clock) {
        this.engine = engine;
        this.log = log;
        this.trimmer = new Trimmer(engine, log, clock);
        this.timer = Executors.newSingleThreadScheduledExecutor(Threads.named("serai-trim-" + engine.name()));
        ready.thenRunAsync(() -> reportStrays(subscriptions), timer);
        if (engine.writable()) {
            ready.thenRun(() -> timer.scheduleWithFixedDelay(trimmer, 0, 1, TimeUnit.SECONDS));
        }
    }

    boolean isReady() {
        return ready.isDone() && !ready.isCompletedExceptionally();
    }

    /** The log, or an {@link AppendException} if nothing may be appended now. */
    Log writable() {
        String why = isReady() ? trimmer.whyFull() : "the engine " + engine.name() + " is not ready";
        if (why != null) {
            throw new AppendException(AppendException.Kind.UNAVAILABLE, why, null);
        }
        return log;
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
                LOG.error(Excerpt.of(failure));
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

    private void reportStrays(List<Subscription> subscriptions) {
        Set<String> strays = Positions.read(log.state()).keySet();
        subscriptions.forEach(subscription -> strays.remove(subscription.key()));
        if (!strays.isEmpty()) {
            LOG.warn(
                    "Engine {} keeps the positions of subscriptions that this instance does not have: {}. If they are gone for good, delete those with serai positions.",
                    engine.name(),
                    Excerpt.of(String.join(", ", strays), 300));
        }
    }
}
