package dev.serai.delivery.policy;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Judges a subscription's attempts of the last minute. It gets running totals every few seconds, so a delivery costs it nothing.
 */
public final class RecentAttempts {
    private static final long BUCKET_NANOS = Duration.ofSeconds(5).toNanos();
    private static final int BUCKETS = 12;

    /** More than the default policy's attempts for one event. After a busy minute, failures would take long to become the majority. */
    private static final int MIN_FAILURES_IN_A_ROW = 5;

    /** The successes in each bucket, followed by the failures in each bucket. It is null while the last minute has had no attempt. */
    private int @Nullable [] counts;

    private long newestBucket;
    private long successes, failures;
    private long totalSuccesses, totalFailures;
    private long failuresInARow;

    /** Attributes to the present time what the totals have gained since the last call. */
    public void observe(long now, long nextTotalSuccesses, long nextTotalFailures) {
        int newSuccesses = (int) (nextTotalSuccesses - totalSuccesses);
        int newFailures = (int) (nextTotalFailures - totalFailures);
        totalSuccesses = nextTotalSuccesses;
        totalFailures = nextTotalFailures;
        expire(Math.floorDiv(now, BUCKET_NANOS));
        if (newSuccesses > 0 || newFailures > 0) {
            counts = counts != null ? counts : new int[2 * BUCKETS];
            int index = Math.floorMod(newestBucket, BUCKETS);
            counts[index] += newSuccesses;
            counts[BUCKETS + index] += newFailures;
            successes += newSuccesses;
            failures += newFailures;
            failuresInARow = newSuccesses > 0 ? 0 : failuresInARow + newFailures;
        }
    }

    /** Returns whether most attempts of the last minute have failed, or the latest of them all have. */
    public boolean areFailing() {
        return failures > successes || (failures > 0 && failuresInARow >= MIN_FAILURES_IN_A_ROW);
    }

    /** Forgets the attempts that were observed so far. */
    public void reset() {
        counts = null;
        successes = 0;
        failures = 0;
        failuresInARow = 0;
    }

    private void expire(long bucket) {
        if (counts != null) {
            for (long next = newestBucket + 1; next <= Math.min(bucket, newestBucket + BUCKETS); next++) {
                int index = Math.floorMod(next, BUCKETS);
                successes -= counts[index];
                failures -= counts[BUCKETS + index];
                counts[index] = 0;
                counts[BUCKETS + index] = 0;
            }
            if (successes + failures == 0) {
                reset();
            }
        }
        newestBucket = bucket;
    }
}
