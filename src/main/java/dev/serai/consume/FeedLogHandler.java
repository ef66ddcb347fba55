package dev.serai.consume;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.TaskFailures;
import dev.serai.config.compile.PositionOwner;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorAssignment;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SubscriptionStateStore;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Consumes a log for one feed, a whole batch at a time. The feed's instances share and fence its partitions as for an engine. */
public final class FeedLogHandler implements PartitionHandler {
    private static final Logger LOG = LoggerFactory.getLogger(FeedLogHandler.class);

    private final Log log;
    private final Clock clock;
    private final PositionOwner feed;
    private final SubscriptionStateStore stateStore;
    private final Function<RecordBatch, CompletableFuture<?>> sink;
    private final Map<String, List<CursorAssignment>> cursors = new HashMap<>();
    private final Map<String, Map<Long, CursorCheckpoint>> unsaved = new ConcurrentHashMap<>();

    /** {@code sink} must not block. Its result completes once every record of the batch is settled. */
    public FeedLogHandler(Log log, PositionOwner feed, Function<RecordBatch, CompletableFuture<?>> sink, Clock clock) {
        this.log = log;
        this.feed = feed;
        this.stateStore = new SubscriptionStateStore(log, clock);
        this.clock = clock;
        this.sink = sink;
    }

    /** Consumes until {@code stopping} is true or something throws. {@code onConnected} runs once the feed's start position is saved. */
    public void run(Runnable onConnected, BooleanSupplier stopping, TaskFailures failures)
            throws InterruptedException, ExecutionException {
        log.prepare();
        stateStore.register(List.of(feed), key -> null);
        onConnected.run();
        new PartitionConsumer("feed/" + feed, log, this, clock, System::nanoTime).run(stopping, failures);
    }

    @Override
    public SubscriptionStateStore.Snapshot readStates() {
        return stateStore.snapshot(List.of(feed));
    }

    @Override
    public void assign(Map<String, CheckpointStore.Assignment> assignments) {
        assignments.forEach((partition, assignment) -> {
            cursors.put(partition, assignment.cursors());
            Optional.ofNullable(assignment.cursors().get(0).loss())
                    .ifPresent(loss -> LOG.error("Feed {}: {}", feed, loss));
        });
    }

    @Override
    public void handle(RecordBatch batch, Position from, BooleanSupplier keepAlive)
            throws InterruptedException, ExecutionException {
        if (!keepAlive.getAsBoolean()) {
            return;
        }
        CompletableFuture<?> settled = sink.apply(batch);
        boolean owned = true;
        // The batch is awaited even after a revocation, so that no later batch overtakes it.
        while (!isDone(settled)) {
            owned = keepAlive.getAsBoolean();
        }
        if (owned) {
            unsaved.put(
                    batch.partition(),
                    requireNonNull(cursors.get(batch.partition())).stream()
                            .collect(Collectors.toMap(
                                    CursorAssignment::serial, cursor -> CursorCheckpoint.at(batch.next()))));
        }
    }

    @Override
    public Map<String, Map<Long, CursorCheckpoint>> changedCheckpoints() {
        return takeUnsaved(unsaved.keySet());
    }

    @Override
    public Map<String, Map<Long, CursorCheckpoint>> release(Set<String> partitions, boolean orderly) {
        cursors.keySet().removeAll(partitions);
        return takeUnsaved(partitions);
    }

    private Map<String, Map<Long, CursorCheckpoint>> takeUnsaved(Set<String> partitions) {
        Map<String, Map<Long, CursorCheckpoint>> taken = new HashMap<>();
        partitions.forEach(partition ->
                Optional.ofNullable(unsaved.remove(partition)).ifPresent(positions -> taken.put(partition, positions)));
        return taken;
    }

    private static boolean isDone(CompletableFuture<?> settled) throws InterruptedException, ExecutionException {
        try {
            settled.get(PartitionConsumer.POLL_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException notYet) {
            return false;
        }
    }
}
