package dev.serai.runtime;

import dev.serai.config.compile.Engine;
import dev.serai.consume.EngineReader;
import dev.serai.delivery.DeliveryService;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.engine.local.LocalLog;
import dev.serai.health.Health;
import dev.serai.health.HealthTracker;
import dev.serai.health.Probe;
import dev.serai.health.WriteOutcomes;
import dev.serai.json.SafeText;
import dev.serai.subscriber.SecretRedactor;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Derives one engine's health from a probe of its broker, from the results of its appends, and from its reader. Thread-safe; never blocks. */
final class EngineMonitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EngineMonitor.class);

    private final String name;
    private final Log log;
    private final DeliveryService delivery;
    private final SecretRedactor redactor;
    private final Probe probe;
    private final HealthTracker tracker;
    private final WriteOutcomes appends = new WriteOutcomes(System::nanoTime);

    private volatile boolean closed;

    /** Only the probe's thread uses this field. */
    private boolean lastCheckFailed;

    EngineMonitor(Engine engine, Log log, DeliveryService delivery, Clock clock) {
        this.name = engine.name();
        this.log = log;
        this.delivery = delivery;
        this.redactor = new SecretRedactor(engine.spec().uri(), Map.of());
        this.probe = new Probe(name, this::checkBroker);
        this.tracker = new HealthTracker(clock);
    }

    /** The log must be prepared. */
    void startProbing() {
        probe.start();
    }

    /** Returns the append, and notes its result. */
    CompletableFuture<Void> observe(CompletableFuture<Void> append) {
        append.whenComplete((done, failure) -> recordAppend(failure));
        return append;
    }

    boolean isReachable() {
        return probe.failure() == null;
    }

    /** Returns the health of an engine that is not ready yet. */
    Health beforeStart(@Nullable EngineReader reader) {
        String failure = reader == null ? null : reader.failure();
        return update(
                Health.State.UNAVAILABLE,
                "it has not answered since this instance started" + (failure == null ? "" : ": " + failure));
    }

    /** {@code reader} is null while the engine's route is stopped, and {@code whyFull} is null while the log has room. */
    Health health(@Nullable EngineReader reader, @Nullable String whyFull) {
        if (log instanceof LocalLog local && local.isFileLost()) {
            return update(
                    Health.State.UNAVAILABLE, "its file was deleted or replaced; move it back, or restart the bus");
        }
        String unreachable = probe.failure();
        if (unreachable != null) {
            // The probe asks for every partition, and only some of them may have lost their broker.
            return update(appends.hasRecentSuccess() ? Health.State.DEGRADED : Health.State.UNAVAILABLE, unreachable);
        }
        if (whyFull != null) {
            return tracker.update(Health.State.FULL, whyFull);
        }
        String refusal = appends.whyFailing();
        if (refusal != null) {
            return update(Health.State.UNAVAILABLE, "every publish fails: " + refusal);
        }
        String unreadable = reader == null ? "its route is stopped" : reader.failure();
        return unreadable != null
                ? update(Health.State.DEGRADED, "it cannot be read: " + unreadable)
                : tracker.update(Health.State.AVAILABLE, null);
    }

    @Override
    public void close() {
        closed = true;
        probe.close();
    }

    private Health update(Health.State state, String reason) {
        return tracker.update(state, redactor.redact(reason));
    }

    private void recordAppend(@Nullable Throwable failure) {
        if (failure == null) {
            appends.recordSuccess();
        } else if ((failure instanceof CompletionException ? failure.getCause() : failure)
                        instanceof AppendException append
                && append.isRetriable()) {
            appends.recordFailure(append);
        }
    }

    /** Logs when the broker becomes unavailable, because to a consumer that can look like a log with no new records. */
    private void checkBroker() {
        try {
            int partitions = log.upperBounds().size();
            // The first check comes before the reader has claimed its partitions, and would lower the rate limits for a
            // moment.
            if (probe.hasResult()) {
                delivery.setPartitionCounts(name, partitions, null);
            }
        } catch (RuntimeException e) {
            if (!lastCheckFailed && !closed) {
                LOG.warn("Engine {} does not answer, and its events wait: {}", name, SafeText.of(e));
            }
            lastCheckFailed = true;
            throw e;
        }
        if (lastCheckFailed) {
            LOG.info("Engine {} is back", name);
            appends.forgetFailures();
        }
        lastCheckFailed = false;
    }
}
