package dev.serai.consume;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.LogThrottle;
import dev.serai.concurrent.SupervisedThread;
import dev.serai.concurrent.TaskFailures;
import dev.serai.concurrent.Threads;
import dev.serai.delivery.DeliveryService;
import dev.serai.engine.Log;
import dev.serai.engine.UnusableEngineException;
import dev.serai.health.StallDetector;
import dev.serai.json.SafeText;
import dev.serai.state.DurabilityMonitor;
import dev.serai.state.SubscriptionReconciler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that reads one engine. After any failure it releases its partitions and starts a new {@link DeliveryHandler} from the
 * checkpoints, so that there is only one way to recover.
 */
public final class EngineReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EngineReader.class);

    private static final int DURABILITY_INTERVAL_SECONDS = 2;
    private static final int RECONCILE_INTERVAL_MILLIS = 500;

    private final String engine;
    private final Log log;
    private final RecordDispatcher dispatcher;
    private final DeliveryService delivery;
    private final TaskFailures failures;
    private final SubscriptionReconciler reconciler;
    private final SupervisedThread thread;
    private final ScheduledExecutorService timers;
    private final List<ExecutorService> decoderThreads;
    private final CompletableFuture<Void> startsSaved = new CompletableFuture<>();
    private final LogThrottle logThrottle = new LogThrottle();
    private volatile @Nullable DeliveryHandler running;
    private volatile @Nullable String lastFailure;

    public EngineReader(
            Log log,
            RecordDispatcher dispatcher,
            SubscriptionReconciler reconciler,
            DeliveryService delivery,
            TaskFailures failures) {
        this.failures = failures;
        this.engine = dispatcher.engine();
        this.log = log;
        this.dispatcher = dispatcher;
        this.delivery = delivery;
        this.reconciler = reconciler;
        this.decoderThreads = IntStream.range(0, delivery.shards().size())
                .mapToObj(index -> Threads.boundedPool("serai-decode-" + index + "-" + engine, 1))
                .toList();
        this.thread = new SupervisedThread("serai-read-" + engine, this::read, this::shouldRetry);
        this.timers = Executors.newScheduledThreadPool(2, Threads.named("serai-reconcile-" + engine));
    }

    /**
     * Starts reading, and keeps trying for as long as the engine is unavailable.
     *
     * @return completes once every subscription's start is saved, so that each event published from then on will be delivered
     */
    public CompletableFuture<Void> start() {
        thread.start();
        return startsSaved;
    }

    /** Returns why reading last failed, or null if it has worked since. Does not block. */
    public @Nullable String failure() {
        DeliveryHandler handler = running;
        return handler != null && handler.consumer.hasPolled() ? null : lastFailure;
    }

    /** Identifies what the reader or one of its decoders is working on, for a {@link StallDetector}. Does not block. */
    public long currentWork() {
        DeliveryHandler handler = running;
        return handler == null ? StallDetector.IDLE : handler.currentWork();
    }

    /** Asks the reader to stop without waiting, so that several engines can finish their deliveries at the same time. */
    public void requestStop() {
        thread.requestStop();
    }

    /** Lets running deliveries finish, saves the positions and stops. */
    @Override
    public void close() {
        thread.close();
        timers.shutdown();
        decoderThreads.forEach(ExecutorService::shutdown);
    }

    /** Reads until the thread is stopped. The reader joins no group while the bus has no subscription. */
    private void read() throws InterruptedException, ExecutionException {
        log.prepare();
        if (!startsSaved.isDone()) {
            // A reload does not reconcile an engine that has not started, so this must pick up a catalog that arrives
            // meanwhile.
            do {
                reconciler.reconcileOrThrow();
            } while (!reconciler.isUpToDate());

            timers.scheduleWithFixedDelay(
                    failures.guard(
                            "the durability monitor of the engine " + engine,
                            new DurabilityMonitor(engine, log, reconciler.clock())),
                    0,
                    DURABILITY_INTERVAL_SECONDS,
                    TimeUnit.SECONDS);
            timers.scheduleWithFixedDelay(
                    failures.guard("the subscription reconciler of the engine " + engine, reconciler::reconcile),
                    RECONCILE_INTERVAL_MILLIS,
                    RECONCILE_INTERVAL_MILLIS,
                    TimeUnit.MILLISECONDS);
            lastFailure = null;
            startsSaved.complete(null);
        }
        while (requireNonNull(reconciler.registered()).subscriptions().isEmpty()) {
            lastFailure = null;
            if (!thread.sleep(Duration.ofMillis(200))) {
                return;
            }
        }
        try (DeliveryHandler handler = new DeliveryHandler(
                log, dispatcher, reconciler, delivery, decoderThreads, thread::isStopping, System::nanoTime)) {
            running = handler;
            handler.consumer.run(thread::isStopping, failures);
        } finally {
            running = null;
            if (thread.isStopping()) {
                reconciler.saveFaults();
            }
        }
    }

    private boolean shouldRetry(Throwable failure) {
        lastFailure = SafeText.of(failure);
        if (failure instanceof UnusableEngineException
                && startsSaved.completeExceptionally(
                        new IllegalStateException("Engine " + engine + ": " + failure.getMessage()))) {
            return false;
        }
        if (TaskFailures.isDefect(failure)) {
            failures.record("the reader of the engine " + engine, failure);
        } else if (logThrottle.shouldLog()) {
            LOG.warn("Engine {} cannot be read, and will be tried again: {}", engine, SafeText.of(failure));
        }
        LOG.debug("The reader of the engine {} failed", engine, failure);
        return true;
    }
}
