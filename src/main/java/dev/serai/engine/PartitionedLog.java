package dev.serai.engine;

import static java.util.Objects.requireNonNull;

import dev.serai.event.Event;
import dev.serai.json.SafeText;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A log on a broker that has no partitions of its own, so that each partition is a stream. Partition 0 is the stream that the Engine
 * names, and the state of all partitions is kept beside it. A producer that knows nothing of partitions therefore still reaches the log.
 */
public abstract class PartitionedLog<P extends StreamPartition> implements Log {
    private final @Nullable Integer configuredCount;
    private final Partitioner partitioner = new Partitioner();
    private final RangeReader rangeReader = new RangeReader(SwitchingReader::new);
    private final String memberId = UUID.randomUUID().toString();
    private volatile List<P> partitions = List.of();

    /** Why appends are refused. It is set if the broker has lost its data, and another instance has then saved another count. */
    private volatile @Nullable String countConflict;

    /** Without a {@code configuredCount}, the log has its saved number of partitions, and a new log has one. */
    protected PartitionedLog(@Nullable Integer configuredCount) {
        this.configuredCount = configuredCount;
    }

    /** Creates a partition's client, without connecting or starting a thread. */
    protected abstract P newPartition(int index);

    /**
     * Returns the number of partitions, which it saves if the log is new.
     *
     * @param shared a store beside the first stream that all buses share
     * @param usedBefore tells whether a bus has used the first stream as a log of one partition. It is asked only if no number is saved
     * @throws UnusableEngineException if the log has another number than this instance must use
     */
    protected final int agreeOnCount(String firstStream, StateStore shared, BooleanSupplier usedBefore) {
        boolean open = !partitions.isEmpty();
        Integer wanted = open ? Integer.valueOf(partitions.size()) : configuredCount;
        int saved = PartitionCount.saveIfAbsent(
                shared, () -> wanted == null || (!open && usedBefore.getAsBoolean()) ? 1 : wanted);
        String conflict =
                wanted == null || wanted == saved ? null : PartitionCount.describeConflict(firstStream, saved, wanted);
        countConflict = conflict;
        if (conflict != null) {
            throw new UnusableEngineException(conflict);
        }
        return saved;
    }

    /** Passes each partition to {@code connect}. The first call that succeeds makes the partitions usable, and fixes their number. */
    protected final synchronized void openPartitions(int count, Consumer<P> connect) {
        List<P> opened = partitions.isEmpty()
                ? IntStream.range(0, count).mapToObj(this::newPartition).toList()
                : partitions;
        opened.forEach(connect);
        partitions = opened;
    }

    /** Returns the partitions in the order of their indexes. */
    protected final List<P> partitions() {
        List<P> opened = partitions;
        if (opened.isEmpty()) {
            throw new IllegalStateException("the engine has not connected to its broker yet");
        }
        return opened;
    }

    protected final P partition(String name) {
        return partitions().stream()
                .filter(partition -> partition.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("the engine has no partition " + SafeText.quote(name)));
    }

    /** Makes later reads fetch their records anew, as {@link #checkHistories} requires. */
    protected final void discardBuffers() {
        rangeReader.discardBuffers();
    }

    /** Returns a value for each partition, by the partition's name. */
    protected final <T> Map<String, T> byPartition(Function<P, T> value) {
        Map<String, T> values = new LinkedHashMap<>();
        partitions().forEach(partition -> values.put(partition.name(), value.apply(partition)));
        return values;
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        String conflict = countConflict;
        if (conflict != null) {
            return CompletableFuture.failedFuture(AppendException.unavailable(conflict));
        }
        try {
            List<P> opened = partitions();
            return opened.get(partitioner.choose(events, opened.size())).append(events);
        } catch (AppendException notAtomic) {
            return CompletableFuture.failedFuture(notAtomic);
        }
    }

    @Override
    public Map<String, Position> starts() {
        return byPartition(StreamPartition::start);
    }

    @Override
    public Map<String, Position> ends() {
        return byPartition(StreamPartition::end);
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        return byPartition(partition -> partition.positionAt(time));
    }

    @Override
    public RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return rangeReader.read(partition, from, until, maxRecords, maxBytes);
    }

    /** Reads all partitions at once, because the read of an idle partition waits at the broker and would hold up the others. */
    @Override
    public LogConsumer subscribe(LogConsumer.RebalanceListener listener) {
        return new LeasedLogConsumer(
                state(),
                memberId,
                () -> List.of(byPartition(StreamPartition::name).keySet()),
                SwitchingReader::new,
                partitions().size(),
                listener);
    }

    @Override
    public void close() {
        partitions.forEach(StreamPartition::close);
        rangeReader.close();
    }

    /** Reads any partition, through a reader of that partition's stream. */
    private final class SwitchingReader implements PartitionReader {
        private @Nullable PartitionReader current;

        @Override
        public void seek(String partition, Position from) {
            close();
            PartitionReader reader = partition(partition).newReader();
            current = reader;
            reader.seek(partition, from);
        }

        @Override
        public void track(String history) {
            requireNonNull(current).track(history);
        }

        @Override
        public RecordBatch next(Duration wait) {
            return requireNonNull(current).next(wait);
        }

        @Override
        public void close() {
            if (current != null) {
                current.close();
                current = null;
            }
        }
    }
}
