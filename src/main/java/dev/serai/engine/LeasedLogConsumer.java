package dev.serai.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.concurrent.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The consumer for a broker that has no consumer groups of its own. It gets its partitions from {@link Leases}, and
 * prefetches one batch of each open partition on a thread pool.
 */
public final class LeasedLogConsumer implements LogConsumer {

    private static final Duration READ_WAIT = Duration.ofMillis(500);

    private final class OpenPartition {
        final PartitionReader reader = readerFactory.get();
        Position next;

        @Nullable
        CompletableFuture<RecordBatch> pendingRead;

        OpenPartition(String partition, Position from) {
            next = from;
            reader.seek(partition, from);
        }

        void close() {
            requireNonNullElse(pendingRead, CompletableFuture.completedFuture(null))
                    .whenComplete((batch, failure) -> reader.close());
        }
    }

    private final Supplier<List<Set<String>>> pools;
    private final Supplier<PartitionReader> readerFactory;
    private final int maxConcurrentReads;
    private final Leases leases;
    private final ExecutorService readThreads = Threads.cachedPool("serai-partition-reader");

    /** Wakes {@link #poll} when a read has completed or partitions have been assigned. */
    private final Semaphore wakeUps = new Semaphore(0);

    /** The open partitions, starting with the one that has waited longest for a read. */
    private final Map<String, OpenPartition> openPartitions = new LinkedHashMap<>();

    /**
     * See {@link Leases} for the meaning of {@code memberId} and {@code pools}.
     *
     * @param maxConcurrentReads limits the threads, and the batches in memory. A read that waits for records counts too
     */
    public LeasedLogConsumer(
            StateStore stateStore,
            String memberId,
            Supplier<List<Set<String>>> pools,
            Supplier<PartitionReader> readerFactory,
            int maxConcurrentReads,
            RebalanceListener listener) {
        this.pools = pools;
        this.maxConcurrentReads = maxConcurrentReads;
        this.readerFactory = readerFactory;
        this.leases = new Leases(
                stateStore,
                "leases",
                memberId,
                new RebalanceListener() {
                    @Override
                    public void assigned(Set<String> partitions) {
                        listener.assigned(partitions);
                        wakeUps.release();
                    }

                    @Override
                    public void revoked(Set<String> partitions, boolean orderly) {
                        partitions.stream()
                                .map(openPartitions::remove)
                                .filter(Objects::nonNull)
                                .forEach(OpenPartition::close);
                        listener.revoked(partitions, orderly);
                    }
                },
                System::nanoTime);
    }

    @Override
    public void open(String partition, Position from) {
        openPartitions.put(partition, new OpenPartition(partition, from));
    }

    @Override
    public void open(String partition, Position from, String history) {
        open(partition, from);
        requireNonNull(openPartitions.get(partition)).reader.track(history);
    }

    @Override
    public List<RecordBatch> poll(Duration wait) {
        keepAlive();
        try {
            wakeUps.tryAcquire(Math.min(wait.toNanos(), startReads()), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
        wakeUps.drainPermits();
        List<RecordBatch> batches = takeCompletedReads();
        startReads();
        return batches;
    }

    @Override
    public void keepAlive() {
        leases.renew(pools);
    }

    @Override
    public boolean isLeaseValid(long now) {
        return leases.isValid(now);
    }

    @Override
    public void close() {
        leases.leave();
        readThreads.shutdown();
    }

    /** Starts the reads that are due, and returns the nanoseconds until the next read is due. */
    private long startReads() {
        long running = openPartitions.values().stream()
                .filter(opened -> opened.pendingRead != null)
                .count();
        long nanosUntilNextDue = Long.MAX_VALUE;
        for (OpenPartition opened : openPartitions.values()) {
            if (opened.pendingRead == null && running < maxConcurrentReads) {
                long nanosUntilDue = opened.reader.nanosUntilDue();
                if (nanosUntilDue > 0) {
                    nanosUntilNextDue = Math.min(nanosUntilNextDue, nanosUntilDue);
                } else {
                    running++;
                    opened.pendingRead =
                            CompletableFuture.supplyAsync(() -> opened.reader.next(READ_WAIT), readThreads);
                    opened.pendingRead.whenComplete((batch, failure) -> wakeUps.release());
                }
            }
        }
        return nanosUntilNextDue;
    }

    /** Returns the batches of the completed reads that advanced, and moves their partitions to the back of the order. */
    private List<RecordBatch> takeCompletedReads() {
        List<RecordBatch> batches = new ArrayList<>();
        for (String partition : List.copyOf(openPartitions.keySet())) {
            OpenPartition opened = requireNonNull(openPartitions.get(partition));
            if (opened.pendingRead != null && opened.pendingRead.isDone()) {
                RecordBatch batch = opened.pendingRead.join();
                opened.pendingRead = null;
                openPartitions.remove(partition);
                openPartitions.put(partition, opened);
                if (opened.next.isBefore(batch.next())) {
                    opened.next = batch.next();
                    batches.add(batch);
                }
            }
        }
        return batches;
    }
}
