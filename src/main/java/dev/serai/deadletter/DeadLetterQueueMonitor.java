package dev.serai.deadletter;

import dev.serai.health.Health;
import dev.serai.health.HealthTracker;
import dev.serai.health.Probe;
import dev.serai.health.WriteOutcomes;
import java.time.Clock;

/** Derives a queue's health from a probe and from the results of storing dead letters. Thread-safe; never blocks. */
public final class DeadLetterQueueMonitor implements AutoCloseable {
    private final Probe probe;
    private final WriteOutcomes stores;
    private final HealthTracker tracker;

    /** Starts probing. */
    public DeadLetterQueueMonitor(DeadLetterQueue queue, WriteOutcomes stores, Clock clock) {
        this.probe = new Probe("dead-letters", queue::check);
        this.stores = stores;
        this.tracker = new HealthTracker(clock);
        probe.start();
    }

    public Health health() {
        String unreachable = probe.failure();
        if (unreachable != null) {
            return tracker.update(Health.State.UNAVAILABLE, unreachable);
        }
        String refusal = stores.whyFailing();
        if (refusal != null) {
            return tracker.update(Health.State.UNAVAILABLE, "no dead letter can be stored: " + refusal);
        }
        return probe.hasResult()
                ? tracker.update(Health.State.AVAILABLE, null)
                : tracker.update(Health.State.UNKNOWN, "it has not answered yet");
    }

    @Override
    public void close() {
        probe.close();
    }
}
