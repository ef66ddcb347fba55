package dev.serai.consume;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.Catalog;
import dev.serai.delivery.DeliveryService;
import dev.serai.delivery.ShardGroup;
import dev.serai.delivery.ShardInput;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import dev.serai.health.StallDetector;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SettlementNote;
import dev.serai.state.SubscriptionReconciler;
import dev.serai.state.SubscriptionStateStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Consumes an engine for the bus's subscriptions. It places each partition on a shard, and passes its records to that shard's decoder. */
final class DeliveryHandler implements PartitionHandler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DeliveryHandler.class);

    /** How long running deliveries get to finish before their partition is released. */
    private static final Duration RELEASE_GRACE = Duration.ofSeconds(5);

    /** Records move between threads in large chunks, so that the threads seldom wake up. */
    private static final int MAX_CHUNK_RECORDS = 512, MAX_CHUNK_BYTES = 1 << 20;

    final PartitionConsumer consumer;

    private final String engine;
    private final SubscriptionReconciler reconciler;
    private final DeliveryService delivery;
    private final ShardGroup shards;
    private final BooleanSupplier stopping;
    private final List<ShardDecoder> decoders;
    private final PendingNotes notes = new PendingNotes();

    /** The index of each owned partition's shard. */
    private final Map<String, Integer> placements = new ConcurrentHashMap<>();

    /** The subscriptions whose states were read last. */
    private Catalog nextCatalog;

    private long tombstones;

    /** {@code decoderThreads} has one single-threaded executor for each shard. */
    DeliveryHandler(
            Log log,
            RecordDispatcher dispatcher,
            SubscriptionReconciler reconciler,
            DeliveryService delivery,
            List<? extends Executor> decoderThreads,
            BooleanSupplier stopping,
            LongSupplier nanoTime) {
        this.engine = dispatcher.engine();
        this.reconciler = reconciler;
        this.delivery = delivery;
        this.shards = delivery.shards();
        this.stopping = stopping;
        this.nextCatalog = requireNonNull(reconciler.registered());
        this.consumer = new PartitionConsumer(engine, log, this, reconciler.clock(), nanoTime);
        this.decoders = IntStream.range(0, shards.size())
                .mapToObj(shard -> new ShardDecoder(
                        log,
                        dispatcher,
                        reconciler,
                        notes,
                        consumer::isLeaseValid,
                        shards.size() == 1 ? null : decoderThreads.get(shard),
                        source -> shards.openInput(shard, source)))
                .toList();
    }

    @Override
    public SubscriptionStateStore.Snapshot readStates() {
        SubscriptionReconciler.Plan plan = reconciler.plan();
        nextCatalog = plan.catalog();
        return plan.states();
    }

    @Override
    public boolean pollStateChange() {
        if (shards.isStopped()) {
            throw new IllegalStateException("the delivery loop was restarted");
        }
        decoders.forEach(ShardDecoder::checkFailure);
        return reconciler.takeChange();
    }

    @Override
    public void assign(Map<String, CheckpointStore.Assignment> assignments) {
        new TreeSet<>(assignments.keySet())
                .forEach(partition -> placements.computeIfAbsent(partition, unused -> shards.place(engine, partition)));
        byShard(assignments.keySet())
                .forEach((shard, partitions) -> decoders.get(shard)
                        .assign(
                                partitions.stream().collect(Collectors.toMap(Function.identity(), assignments::get)),
                                nextCatalog));
    }

    @Override
    public void onPartitionCounts(int all, int owned) {
        delivery.setPartitionCounts(engine, all, owned);
    }

    @Override
    public void handle(RecordBatch batch, Position from, BooleanSupplier keepAlive) throws InterruptedException {
        if (!keepAlive.getAsBoolean()) {
            return;
        }
        ShardDecoder decoder = decoderOf(batch.partition());
        List<LogRecord> records = batch.records();
        BooleanSupplier wanted = () -> keepAlive.getAsBoolean() && !stopping.getAsBoolean();
        int first = 0;
        do {
            if (!awaitRoom(decoder, wanted)) {
                return;
            }
            int end = chunkEnd(records, first);
            decoder.submit(
                    new RecordBatch(
                            batch.partition(),
                            List.copyOf(records.subList(first, end)),
                            end < records.size() ? records.get(end).position() : batch.next()),
                    from,
                    wanted);
            first = end;
        } while (first < records.size());
    }

    /** After a failure on a loop, its cursors may be inconsistent. The last saved checkpoints then stay. */
    @Override
    public Map<String, Map<Long, CursorCheckpoint>> changedCheckpoints() {
        Map<String, Map<Long, CursorCheckpoint>> changed = new HashMap<>();
        new TreeSet<>(placements.values())
                .forEach(shard -> changed.putAll(decoders.get(shard).input.changedCheckpoints()));
        return shards.isStopped() ? Map.of() : changed;
    }

    @Override
    public String runStoreId() {
        return reconciler.runStoreId();
    }

    @Override
    public Map<String, List<SettlementNote>> takeNotes() {
        return notes.take();
    }

    @Override
    public void unblockAllExcept(String partition, Set<Long> blockedSerials) {
        decoderOf(partition).input.unblockAllExcept(partition, blockedSerials);
    }

    @Override
    public Map<String, Map<Long, CursorCheckpoint>> release(Set<String> partitions, boolean orderly) {
        Map<Integer, CompletableFuture<Map<String, ShardInput.Released>>> releasing = new TreeMap<>();
        byShard(partitions)
                .forEach((shard, ofShard) -> releasing.put(
                        shard,
                        decoders.get(shard)
                                .release(ofShard, orderly && !shards.isStopped() ? RELEASE_GRACE : Duration.ZERO)));
        placements.keySet().removeAll(partitions);
        Map<String, Map<Long, CursorCheckpoint>> last = new HashMap<>();
        releasing.forEach((shard, future) -> decoders.get(shard)
                .input
                .join(future)
                .forEach((partition, released) -> {
                    shards.onReleased(engine, partition, shard, released.running());
                    last.put(partition, released.checkpoints());
                }));
        return shards.isStopped() ? Map.of() : last;
    }

    @Override
    public void close() {
        decoders.forEach(ShardDecoder::close);
    }

    /** Identifies the piece of records that has been in a decoder for longest, or else the consumer's turn. Thread-safe. */
    long currentWork() {
        return decoders.stream()
                .mapToLong(ShardDecoder::currentPiece)
                .filter(piece -> piece != StallDetector.IDLE)
                .min()
                .orElseGet(consumer::heartbeat);
    }

    /** The partition must be owned. */
    ShardDecoder decoderOf(String partition) {
        return decoders.get(requireNonNull(placements.get(partition)));
    }

    private Map<Integer, Set<String>> byShard(Set<String> partitions) {
        return partitions.stream()
                .filter(placements::containsKey)
                .collect(Collectors.groupingBy(
                        partition -> requireNonNull(placements.get(partition)), Collectors.toSet()));
    }

    /** Returns the index of the first record after the chunk that starts at {@code first}. */
    private int chunkEnd(List<LogRecord> records, int first) {
        int index = first;
        for (long bytes = 0; index < records.size() && index - first < MAX_CHUNK_RECORDS && bytes < MAX_CHUNK_BYTES; ) {
            LogRecord record = records.get(index++);
            byte[] body = record.raw().body();
            bytes += !record.packed().isEmpty() ? record.size() : body == null ? 0 : body.length;
            if (record.raw().isTombstone() && Long.bitCount(++tombstones) == 1) {
                LOG.info("Engine {}: tombstones passed over so far: {}", engine, tombstones);
            }
        }
        return index;
    }

    /** Returns false if the partition is no longer to be read. */
    private static boolean awaitRoom(ShardDecoder decoder, BooleanSupplier keepAlive) throws InterruptedException {
        do {
            if (!keepAlive.getAsBoolean()) {
                return false;
            }
        } while (!decoder.awaitRoom(PartitionConsumer.POLL_TIMEOUT));
        return true;
    }
}
