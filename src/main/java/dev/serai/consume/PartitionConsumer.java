package dev.serai.consume;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.TaskFailures;
import dev.serai.concurrent.Threads;
import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One membership in the group of instances that share a log. It claims the partitions that it is assigned, polls them for a
 * {@link PartitionHandler}, and saves the handler's checkpoints every second. One thread runs it once.
 */
final class PartitionConsumer implements LogConsumer.RebalanceListener {
    /** The longest that a poll, or a handler between two keep-alive calls, should wait. */
    static final Duration POLL_TIMEOUT = Duration.ofMillis(200);

    private static final Logger LOG = LoggerFactory.getLogger(PartitionConsumer.class);
    private static final long CHECKPOINT_INTERVAL_MILLIS = 1000;
    private static final long KEEP_ALIVE_NANOS = Duration.ofSeconds(1).toNanos();

    final PartitionOwnership ownership;

    private final String name;
    private final Log log;
    private final LongSupplier nanoTime;
    private final PartitionHandler handler;

    private final Set<String> unclaimed = new HashSet<>();
    private final Set<String> unopened = new HashSet<>();
    private volatile @Nullable LogConsumer membership;
    private volatile long aliveAt;
    private volatile boolean polled;
    private boolean statesChanged;
    private long retryStatesAt;
    private long retryClaimsAt;

    /** {@code name} names the engine or the feed in origins and in the log. */
    PartitionConsumer(String name, Log log, PartitionHandler handler, Clock clock, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.retryStatesAt = nanoTime.getAsLong() - KEEP_ALIVE_NANOS;
        this.name = name;
        this.log = log;
        this.handler = handler;
        this.ownership = new PartitionOwnership(name, log, handler, clock);
    }

    /** Consumes until {@code stopping} is true or something throws. Either way it releases its partitions. */
    void run(BooleanSupplier stopping, TaskFailures failures) throws InterruptedException, ExecutionException {
        ScheduledExecutorService timer =
                Executors.newSingleThreadScheduledExecutor(Threads.named("serai-checkpoint-" + name));
        timer.scheduleWithFixedDelay(
                failures.guard("the checkpoint task of " + name, ownership::checkpoint),
                CHECKPOINT_INTERVAL_MILLIS,
                CHECKPOINT_INTERVAL_MILLIS,
                TimeUnit.MILLISECONDS);
        try (LogConsumer consumer = join()) {
            try {
                while (!stopping.getAsBoolean()) {
                    pollOnce(consumer);
                }
            } finally {
                leave();
            }
            publishProgress(consumer);
        } finally {
            timer.shutdown();
        }
    }

    /** Joins the group of instances. */
    LogConsumer join() {
        LogConsumer consumer = log.subscribe(this);
        membership = consumer;
        return consumer;
    }

    /** Lets running work finish, saves the checkpoints, and releases all partitions. */
    void leave() {
        ownership.release(ownership.claims().keySet(), true);
    }

    /** Returns whether a poll has succeeded. Thread-safe. */
    boolean hasPolled() {
        return polled;
    }

    /** Returns a number that is not 0, and that changes several times a second while the consumer's thread is running. Thread-safe. */
    long heartbeat() {
        return aliveAt | 1;
    }

    /** Returns whether this instance can still rely on owning its partitions. Thread-safe. */
    boolean isLeaseValid(long now) {
        LogConsumer consumer = membership;
        return !ownership.isFenced()
                && now - aliveAt < LogConsumer.LEASE.toNanos()
                && consumer != null
                && consumer.isLeaseValid(now);
    }

    @Override
    public void assigned(Set<String> partitions) {
        unclaimed.addAll(partitions);
        retryClaimsAt = nanoTime.getAsLong();
    }

    @Override
    public void revoked(Set<String> partitions, boolean orderly) {
        unclaimed.removeAll(partitions);
        unopened.removeAll(partitions);
        ownership.release(partitions, orderly);
    }

    void pollOnce(LogConsumer consumer) throws InterruptedException, ExecutionException {
        updateClaims(consumer);
        List<RecordBatch> batches = consumer.poll(POLL_TIMEOUT);
        aliveAt = nanoTime.getAsLong();
        polled = true;
        // A partition may be revoked and claimed again while its batch waits. The batch then belongs to the old claim.
        Map<String, PartitionOwnership.Claim> claims = ownership.claims();
        for (RecordBatch batch : batches) {
            PartitionOwnership.Claim claim = claims.get(batch.partition());
            if (claim != null) {
                if (batch.history() != null) {
                    claim.history = batch.history();
                }
                handler.handle(batch, claim.from, () -> {
                    keepAlive(consumer);
                    return claim.equals(ownership.claims().get(batch.partition()));
                });
            }
        }
    }

    private void keepAlive(LogConsumer consumer) {
        if (nanoTime.getAsLong() - aliveAt > KEEP_ALIVE_NANOS) {
            consumer.keepAlive();
            aliveAt = nanoTime.getAsLong();
            updateClaims(consumer);
        }
    }

    /** Claims and opens the assigned partitions, and applies changed subscription states. */
    private void updateClaims(LogConsumer consumer) {
        if (ownership.isFenced()) {
            throw new IllegalStateException("another instance has claimed one of this instance's partitions");
        }
        statesChanged |= handler.pollStateChange();
        if (!unclaimed.isEmpty() && nanoTime.getAsLong() - retryClaimsAt >= 0) {
            claim();
        } else if (statesChanged && nanoTime.getAsLong() - retryStatesAt > 0) {
            try {
                claim();
            } catch (RuntimeException e) {
                if (TaskFailures.isDefect(e)) {
                    throw e;
                }
                // Leaving the group because of this would repeat events.
                LOG.debug("A change to the subscriptions of {} must wait", name, e);
                retryStatesAt = nanoTime.getAsLong() + KEEP_ALIVE_NANOS;
            }
        }
        for (String partition : List.copyOf(unopened)) {
            if (!ownership.isBlockedForAll(partition)) {
                unopened.remove(partition);
                PartitionOwnership.Claim claim =
                        requireNonNull(ownership.claims().get(partition));
                String history = claim.history;
                if (history == null) {
                    consumer.open(partition, claim.from);
                } else {
                    consumer.open(partition, claim.from, history);
                }
            }
        }
        publishProgress(consumer);
    }

    private void claim() {
        Set<String> claimed = ownership.claim(Set.copyOf(unclaimed));
        unclaimed.removeAll(claimed);
        unopened.addAll(claimed);
        if (claimed.isEmpty()) {
            // A partition may stay unavailable for long, and each attempt interrupts the reading of the others.
            retryClaimsAt = nanoTime.getAsLong() + KEEP_ALIVE_NANOS;
        }
        statesChanged = false;
    }

    private void publishProgress(LogConsumer consumer) {
        Map<String, Position> progress = ownership.takeProgress();
        if (!progress.isEmpty()) {
            consumer.publishProgress(progress);
        }
    }
}
