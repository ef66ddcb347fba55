package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.LogThrottle;
import dev.serai.concurrent.Loop;
import dev.serai.config.compile.Subscription;
import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.history.Outcome;
import dev.serai.history.RunRecord;
import dev.serai.history.RunRecordStore;
import dev.serai.json.SafeText;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes run records. Of the successes at the first attempt it writes only the latest few each second, so that they cost almost nothing. */
final class RunRecorder {
    /** What a run record needs of a delivery. It does not keep the payload in memory. */
    private record Success(
            Subscription subscription,
            String id,
            String eventSource,
            String type,
            DeliverySource source,
            Position position,
            long started,
            long ended) {
        RunRecord toRunRecord() {
            return new RunRecord(
                    subscription.namespace(),
                    subscription.name(),
                    id,
                    eventSource,
                    type,
                    source.origin(position),
                    Outcome.DELIVERED,
                    null,
                    1,
                    Instant.ofEpochMilli(started),
                    Instant.ofEpochMilli(ended));
        }
    }

    /** One subscription's successes that are not written yet. */
    static final class RecentSuccesses {
        private final Deque<Success> successes = new ArrayDeque<>(1);
    }

    private static final Logger LOG = LoggerFactory.getLogger(RunRecorder.class);
    private static final long FLUSH_INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();
    private static final int MAX_BUFFERED_SUCCESSES = 500;
    private static final int MAX_UNWRITTEN = 10_000;
    private static final int MAX_AWAITING_RETRY = 1000, MAX_RETRIES = 60;
    private static final long RETRY_INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();

    private final Function<List<RunRecord>, CompletableFuture<?>> runStore;
    private final Loop loop;
    private final Clock clock;
    private final List<RecentSuccesses> toFlush = new ArrayList<>();
    private final AtomicInteger unwritten = new AtomicInteger();
    private final LogThrottle logThrottle = new LogThrottle();
    private int bufferedSuccesses;
    private int awaitingRetry;

    RunRecorder(Function<List<RunRecord>, CompletableFuture<?>> runStore, Loop loop, Clock clock) {
        this.runStore = runStore;
        this.loop = loop;
        this.clock = clock;
    }

    void recordSuccess(Subscription subscription, RecentSuccesses recent, Delivery delivery) {
        DeliverySource source = delivery.source;
        boolean retried = delivery.failedAttempts() > 0;
        if (retried || !source.samplesSuccesses()) {
            storeUnlessOverloaded(
                    subscription,
                    delivery,
                    Outcome.DELIVERED,
                    source.attemptsToReport(delivery.failedAttempts() + 1),
                    source.successDetail(retried));
            return;
        }
        if (recent.successes.isEmpty()) {
            if (toFlush.size() == MAX_BUFFERED_SUCCESSES) {
                return;
            }
            if (toFlush.isEmpty()) {
                loop.schedule(FLUSH_INTERVAL_NANOS, this::flushWhenStoreIsIdle);
            }
            toFlush.add(recent);
        } else if (recent.successes.size() == RunRecordStore.MAX_SUCCESSES
                || bufferedSuccesses >= MAX_BUFFERED_SUCCESSES) {
            recent.successes.remove();
            bufferedSuccesses--;
        }
        Event event = requireNonNull(delivery.record.event());
        recent.successes.add(new Success(
                subscription,
                event.getId(),
                event.source(),
                event.getType(),
                source,
                delivery.record.position,
                delivery.startedAt,
                clock.millis()));
        bufferedSuccesses++;
    }

    /** Stores a record that nothing waits for. The record is dropped while the store cannot keep up. */
    void storeUnlessOverloaded(
            Subscription subscription, Delivery delivery, Outcome outcome, int attempts, @Nullable String detail) {
        if (unwritten.get() < MAX_UNWRITTEN) {
            store(subscription, delivery, outcome, attempts, detail);
        }
    }

    CompletableFuture<?> store(
            Subscription subscription, Delivery delivery, Outcome outcome, int attempts, @Nullable String detail) {
        return write(List.of(toRunRecord(subscription, delivery, outcome, attempts, detail)));
    }

    /** Stores a record. After a failure it goes on trying for some minutes. */
    CompletableFuture<?> storeWithRetries(
            Subscription subscription, Delivery delivery, Outcome outcome, int attempts, @Nullable String detail) {
        CompletableFuture<@Nullable Void> stored = new CompletableFuture<>();
        writeWithRetries(toRunRecord(subscription, delivery, outcome, attempts, detail), MAX_RETRIES, stored);
        return stored;
    }

    private void writeWithRetries(RunRecord record, int retriesLeft, CompletableFuture<@Nullable Void> stored) {
        loop.whenComplete(writeUnlessOverloaded(record), (done, failure) -> {
            if (failure == null) {
                stored.complete(null);
            } else if (retriesLeft == 0 || awaitingRetry == MAX_AWAITING_RETRY) {
                stored.completeExceptionally(failure);
            } else {
                awaitingRetry++;
                loop.schedule(RETRY_INTERVAL_NANOS, () -> {
                    awaitingRetry--;
                    writeWithRetries(record, retriesLeft - 1, stored);
                });
            }
        });
    }

    private CompletableFuture<?> writeUnlessOverloaded(RunRecord record) {
        return unwritten.get() < MAX_UNWRITTEN
                ? write(List.of(record))
                : CompletableFuture.failedFuture(new RejectedExecutionException("the store cannot keep up"));
    }

    private RunRecord toRunRecord(
            Subscription subscription, Delivery delivery, Outcome outcome, int attempts, @Nullable String detail) {
        loop.assertCurrentThread();
        Event event = delivery.record.event();
        return new RunRecord(
                subscription.namespace(),
                subscription.name(),
                event == null ? "" : event.getId(),
                event == null ? "" : event.source(),
                event == null ? "" : event.getType(),
                delivery.origin(),
                outcome,
                detail,
                attempts,
                Instant.ofEpochMilli(delivery.startedAt),
                clock.instant());
    }

    /** Writes the buffered successes, and completes once all earlier writes have ended too. */
    CompletableFuture<?> flush() {
        loop.assertCurrentThread();
        List<RunRecord> records = toFlush.stream()
                .flatMap(recent -> recent.successes.stream())
                .map(Success::toRunRecord)
                .toList();
        toFlush.forEach(recent -> recent.successes.clear());
        toFlush.clear();
        bufferedSuccesses = 0;
        // The store applies writes in order, so even an empty write waits for the earlier ones.
        return (records.isEmpty() && unwritten.get() == 0) || unwritten.get() >= MAX_UNWRITTEN
                ? CompletableFuture.completedFuture(null)
                : write(records);
    }

    /** A slow store gets fewer successes, so that they do not delay the ledger and the records of failures. */
    private void flushWhenStoreIsIdle() {
        if (unwritten.get() == 0) {
            flush();
        } else {
            loop.schedule(FLUSH_INTERVAL_NANOS, this::flushWhenStoreIsIdle);
        }
    }

    private CompletableFuture<?> write(List<RunRecord> records) {
        unwritten.addAndGet(records.size());
        return runStore.apply(records).whenComplete((done, failure) -> {
            unwritten.addAndGet(-records.size());
            if (failure != null && logThrottle.shouldLog()) {
                LOG.warn("Run records cannot be stored: {}", SafeText.of(failure));
            }
        });
    }
}
