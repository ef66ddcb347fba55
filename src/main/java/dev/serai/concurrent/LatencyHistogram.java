package dev.serai.concurrent;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Counts durations in fixed buckets. Not thread-safe: an event loop records into its own histogram with plain writes, and a scrape adds
 * those of all loops. A Micrometer timer would instead cost each duration several atomic operations and clock reads.
 */
public final class LatencyHistogram {
    private static final long[] BOUND_NANOS = LongStream.of(
                    1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000)
            .map(millis -> millis * 1_000_000)
            .toArray();

    /** The inclusive upper bounds of the buckets. One more bucket follows them, which has no bound. */
    public static final List<Duration> BOUNDS =
            Arrays.stream(BOUND_NANOS).mapToObj(Duration::ofNanos).toList();

    public static final int BUCKETS = BOUND_NANOS.length + 1;

    /** Each bucket's count and its sum in nanoseconds, side by side. A replay of old events would overflow a sum of type {@code long}. */
    private final double[] cells = new double[2 * BUCKETS];

    /** A negative duration, which comes from the clocks of two machines, counts as 0. */
    public void record(long nanos) {
        int bucket = 0;
        while (bucket < BOUND_NANOS.length && nanos > BOUND_NANOS[bucket]) {
            bucket++;
        }
        cells[2 * bucket]++;
        cells[2 * bucket + 1] += (double) Math.max(0, nanos);
    }

    public void add(LatencyHistogram other) {
        Arrays.setAll(cells, i -> cells[i] + other.cells[i]);
    }

    /** Returns the number of durations in this bucket alone. */
    public long count(int bucket) {
        return (long) cells[2 * bucket];
    }

    public double sumNanos(int bucket) {
        return cells[2 * bucket + 1];
    }

    /** Returns what was recorded after {@code earlier} was copied from the same source. If the source has restarted, that is everything. */
    public LatencyHistogram since(LatencyHistogram earlier) {
        boolean restarted = IntStream.range(0, BUCKETS).anyMatch(bucket -> count(bucket) < earlier.count(bucket));
        LatencyHistogram difference = new LatencyHistogram();
        Arrays.setAll(difference.cells, i -> restarted ? cells[i] : cells[i] - earlier.cells[i]);
        return difference;
    }
}
