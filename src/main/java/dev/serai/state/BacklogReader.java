package dev.serai.state;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Threads;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads from a log how old the backlog at a position is, and counts a short backlog where positions do not count records. Subscriptions at
 * one position share a read, an answer is kept for as long as it holds, and one call makes a limited number of reads. Thread-safe.
 */
public final class BacklogReader implements AutoCloseable {
    /** A place in the log at which a backlog may begin. */
    public record Start(String partition, Position position) {}

    /**
     * The records from a {@link Start} on.
     *
     * @param oldest when the first of them was stored, or null if there is none or the record has no time
     * @param records their number, or null if they were not counted
     */
    public record Backlog(
            @Nullable Instant oldest, @Nullable Long records) {
        public static final Backlog EMPTY = new Backlog(null, 0L);
    }

    private record Cached(Backlog backlog, Position bound, long readAt) {
        /** A backlog's first record stays the same, and a backlog that was too long to count only grows. */
        boolean holds(Position presentBound, long now) {
            return now - readAt < MAX_AGE_NANOS
                    && (backlog.records() == null || (bound.equals(presentBound) && !bound.equals(Position.SEALED)));
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(BacklogReader.class);
    private static final int THREADS = 2;

    /** One call may make this many reads more than the log has partitions. */
    private static final int MAX_EXTRA_READS = 64;

    private static final Duration MAX_WAIT = Duration.ofSeconds(3);
    private static final int MAX_COUNTED_RECORDS = 1000, MAX_COUNTED_BYTES = 1 << 20;
    private static final int MAX_CACHED = 10_000;

    /** A log that is recreated has other records at the same positions. */
    private static final long MAX_AGE_NANOS = Duration.ofMinutes(10).toNanos();

    private final Log log;
    private final ExecutorService threads;
    private final Map<Start, Cached> cache = Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
        private static final long serialVersionUID = 1;

        @Override
        protected boolean removeEldestEntry(Map.Entry<Start, Cached> eldest) {
            return size() > MAX_CACHED;
        }
    });

    public BacklogReader(String engine, Log log) {
        this.log = log;
        this.threads = Threads.boundedPool("serai-lag-" + engine, THREADS);
    }

    /** Returns whether a backlog's number of records must be read from the log, and can be if the backlog is short. */
    public boolean countsByReading(Position bound) {
        return !log.countsRecords() && !bound.equals(Position.SEALED);
    }

    /**
     * Returns the backlogs that could be found within a few seconds. Does not block.
     *
     * @param bounds the log's {@linkplain Log#upperBounds upper bounds}, for every partition of {@code starts}
     */
    public CompletableFuture<Map<Start, Backlog>> read(Set<Start> starts, Map<String, Position> bounds) {
        long now = System.nanoTime();
        Map<Start, Backlog> found = new ConcurrentHashMap<>();
        List<Start> missing = new ArrayList<>();
        for (Start start : starts) {
            Cached cached = cache.get(start);
            if (cached != null && cached.holds(requireNonNull(bounds.get(start.partition())), now)) {
                found.put(start, cached.backlog());
            } else {
                missing.add(start);
            }
        }
        // In a fixed order, the positions that keep moving could use up the reads of every call.
        Collections.shuffle(missing);
        return CompletableFuture.allOf(missing.stream()
                        .limit((long) MAX_EXTRA_READS + bounds.size())
                        .map(start -> CompletableFuture.runAsync(
                                () -> readUnlessLate(start, requireNonNull(bounds.get(start.partition())), now)
                                        .ifPresent(backlog -> found.put(start, backlog)),
                                threads))
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, MAX_WAIT.toNanos(), TimeUnit.NANOSECONDS)
                .thenApply(done -> found);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private Optional<Backlog> readUnlessLate(Start start, Position bound, long askedAt) {
        if (System.nanoTime() - askedAt > MAX_WAIT.toNanos()) {
            return Optional.empty();
        }
        try {
            Backlog backlog = readBacklog(start.partition(), start.position(), bound);
            cache.put(start, new Cached(backlog, bound, askedAt));
            return Optional.of(backlog);
        } catch (RuntimeException e) {
            LOG.debug("The backlog at {} cannot be read", start, e);
            return Optional.empty();
        }
    }

    private Backlog readBacklog(String partition, Position from, Position bound) {
        Optional<LogRecord> first;
        try {
            first = log.firstRecord(partition, from, bound);
        } catch (PositionGoneException gone) {
            first = log.firstRecord(partition, gone.earliest(), bound);
        }
        return first.map(record -> new Backlog(
                        record.storedAt() > 0 ? Instant.ofEpochMilli(record.storedAt()) : null,
                        countsByReading(bound) ? count(partition, record.position(), bound) : null))
                .orElse(Backlog.EMPTY);
    }

    /** Returns null if the range is too long. */
    private @Nullable Long count(String partition, Position from, Position end) {
        int records = 0;
        int bytes = 0;
        for (Position next = from; next.isBefore(end); ) {
            if (records >= MAX_COUNTED_RECORDS || bytes >= MAX_COUNTED_BYTES) {
                return null;
            }
            RecordBatch batch =
                    log.read(partition, next, end, MAX_COUNTED_RECORDS - records, MAX_COUNTED_BYTES - bytes);
            records += batch.records().size();
            bytes += batch.records().stream().mapToInt(LogRecord::size).sum();
            next = batch.next();
        }
        return (long) records;
    }
}
