package dev.serai.consume;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.SubscriptionMatcher;
import dev.serai.delivery.MatchedRange;
import dev.serai.delivery.MatchedRecord;
import dev.serai.delivery.PartitionSource;
import dev.serai.delivery.ShardInput;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import dev.serai.health.StallDetector;
import dev.serai.state.CheckpointStore;
import dev.serai.state.EvidenceGap;
import dev.serai.state.PositionRange;
import dev.serai.state.SettlementNote;
import dev.serai.state.SubscriptionFault;
import dev.serai.state.SubscriptionReconciler;
import dev.serai.state.SubscriptionState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Passes the records of one engine's partitions on one shard through the dispatch route, and hands the matches to that shard. With several
 * shards it has a thread of its own, so that they decode in parallel. The only shard of a bus decodes on the reader thread, which is cheaper.
 */
final class ShardDecoder implements PartitionSource, AutoCloseable {
    private static final long MAX_PIECE_NANOS = Duration.ofMillis(100).toNanos();

    /** With a second chunk waiting, neither the decoder nor the loop runs out of work. */
    private static final int MAX_CHUNKS = 2;

    final ShardInput input;

    private final Log log;
    private final RecordDispatcher dispatcher;
    private final SubscriptionReconciler reconciler;
    private final PendingNotes notes;
    private final LongPredicate isOwned;
    private final @Nullable Executor thread;

    /** Is held while records are matched and handed over, so that the subscriptions and partitions change only between two such pieces. */
    private final Lock lock = new ReentrantLock(true);

    /** A token for each present claim of a partition, by name. Chunks of an earlier claim are dropped. */
    private final Map<String, Object> claims = new ConcurrentHashMap<>();

    /** Completes for each chunk once the shard has taken it. Only the reader thread uses this queue. */
    private final Deque<CompletableFuture<Void>> chunksUnderWay = new ArrayDeque<>();

    /** The subscriptions that the partitions' cursors belong to. Only the loop changes this, while the reader thread holds the lock. */
    private volatile SubscriptionMatcher matcher;

    private volatile @Nullable Throwable failure;

    private volatile long currentPiece = StallDetector.IDLE;

    /** {@code thread} is null to decode on the reader thread. {@code openInput} gets this decoder, and returns the input of its shard. */
    ShardDecoder(
            Log log,
            RecordDispatcher dispatcher,
            SubscriptionReconciler reconciler,
            PendingNotes notes,
            LongPredicate isOwned,
            @Nullable Executor thread,
            Function<PartitionSource, ShardInput> openInput) {
        this.log = log;
        this.dispatcher = dispatcher;
        this.reconciler = reconciler;
        this.isOwned = isOwned;
        this.notes = notes;
        this.thread = thread;

        this.matcher = requireNonNull(reconciler.registered());
        this.input = openInput.apply(this);
    }

    /** Throws what the decoder's thread has thrown. The decoder has dropped all later records, so they must be read again. */
    void checkFailure() {
        if (failure != null) {
            throw new CompletionException(failure);
        }
    }

    /** Returns a number that rises with each piece of records, or {@link StallDetector#IDLE} while none is being decoded. Thread-safe. */
    long currentPiece() {
        return currentPiece;
    }

    /** Gives the shard's partitions their cursors, and matches all later records against {@code next}. Blocks. */
    void assign(Map<String, CheckpointStore.Assignment> assignments, SubscriptionMatcher next) {
        lock.lock();
        try {
            assignments.keySet().forEach(partition -> claims.putIfAbsent(partition, new Object()));
            input.assign(assignments, () -> matcher = next);
        } finally {
            lock.unlock();
        }
    }

    /** Stops decoding the partitions, and has the shard release them. It blocks only for the piece that is being decoded. */
    CompletableFuture<Map<String, ShardInput.Released>> release(Set<String> partitions, Duration grace) {
        lock.lock();
        try {
            claims.keySet().removeAll(partitions);
            return input.release(partitions, grace);
        } finally {
            lock.unlock();
        }
    }

    /** Waits for at most {@code timeout}, and returns whether another chunk may be submitted. */
    boolean awaitRoom(Duration timeout) throws InterruptedException {
        while (chunksUnderWay.size() >= MAX_CHUNKS) {
            if (!input.await(chunksUnderWay.element(), timeout)) {
                return false;
            }
            chunksUnderWay.remove();
        }
        return true;
    }

    /** Takes records of a claimed partition. Events before {@code from} are left out. {@code keepAlive} is as for {@link PartitionHandler#handle}. */
    void submit(RecordBatch chunk, Position from, BooleanSupplier keepAlive) {
        Object claim = claims.get(chunk.partition());
        CompletableFuture<Void> taken = new CompletableFuture<>();
        chunksUnderWay.add(taken);
        if (thread == null) {
            decode(chunk, from, claim, taken, keepAlive);
            return;
        }
        thread.execute(() -> {
            try {
                decode(chunk, from, claim, taken, () -> true);
            } catch (RuntimeException | Error e) {
                failure = e;
                taken.complete(null);
            }
        });
    }

    @Override
    public String engine() {
        return dispatcher.engine();
    }

    @Override
    public boolean isOwned(long now) {
        return isOwned.test(now);
    }

    @Override
    public MatchedRange read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        RecordBatch batch = log.read(partition, from, until, maxRecords, maxBytes);
        List<MatchedRecord> matched = new ArrayList<>();
        batch.records().forEach(record -> dispatch(partition, record, from, matched));
        matched.removeIf(record -> !record.position().isBefore(batch.next()));
        return new MatchedRange(matched, batch.next());
    }

    @Override
    public String origin(String partition, Position position) {
        return dispatcher.origin(partition, position);
    }

    @Override
    public void saveFault(String subscriptionKey, SubscriptionState seen, SubscriptionFault fault) {
        reconciler.report(subscriptionKey, seen, fault);
    }

    @Override
    public void note(String partition, SettlementNote note) {
        notes.add(partition, note);
    }

    @Override
    public void close() {
        input.close();
    }

    private void dispatch(String partition, LogRecord record, Position from, List<MatchedRecord> results) {
        if (!dispatcher.dispatch(matcher, partition, record, from, results)) {
            note(
                    partition,
                    new SettlementNote.Gap(
                            EvidenceGap.STEP,
                            SettlementNote.Gap.ALL_SERIALS,
                            PositionRange.ofRecord(record.position())));
        }
    }

    /** Slow route steps split a chunk into several pieces, so that its first events need not wait for its last, and the lease is renewed. */
    private void decode(
            RecordBatch chunk,
            Position from,
            @Nullable Object claim,
            CompletableFuture<Void> taken,
            BooleanSupplier keepAlive) {
        Runnable onTaken = () -> taken.complete(null);
        List<LogRecord> records = chunk.records();
        int index = 0;
        do {
            boolean wanted = index == 0 || keepAlive.getAsBoolean();
            lock.lock();
            try {
                if (!wanted || failure != null || claim == null || !claim.equals(claims.get(chunk.partition()))) {
                    onTaken.run();
                    return;
                }
                List<MatchedRecord> matched = new ArrayList<>(records.size() - index);
                long deadline = input.nanoTime() + MAX_PIECE_NANOS;
                currentPiece = deadline;
                while (index < records.size()) {
                    dispatch(chunk.partition(), records.get(index++), from, matched);
                    if (input.nanoTime() - deadline > 0) {
                        break;
                    }
                }
                boolean last = index == records.size();
                input.submit(
                        chunk.partition(),
                        new MatchedRange(
                                matched,
                                last ? chunk.next() : records.get(index).position()),
                        last ? onTaken : () -> {});
            } finally {
                currentPiece = StallDetector.IDLE;
                lock.unlock();
            }
        } while (index < records.size());
    }
}
