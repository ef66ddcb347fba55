package dev.serai.health;

import dev.serai.json.SafeText;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Tells from the results of real writes whether a server takes writes. A server can answer a {@link Probe} and still refuse them all. */
public final class WriteOutcomes {
    /** Failures without a success between them. The times are those of the clock. */
    private record Failures(long firstAt, long lastAt, Throwable last) {}

    /** A shorter run of failures, as during the election of a leader, is not reported. */
    private static final long MIN_FAILING_NANOS = Duration.ofSeconds(5).toNanos();

    /** Failures are forgotten, because an instance that is not ready gets no more writes that could succeed. */
    private static final long FORGET_NANOS = Duration.ofSeconds(15).toNanos();

    private static final long RECENT_NANOS = Duration.ofSeconds(5).toNanos();

    private final LongSupplier nanoTime;
    private volatile long succeededAt;
    private volatile @Nullable Failures failures;

    public WriteOutcomes(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.succeededAt = nanoTime.getAsLong() - RECENT_NANOS;
    }

    public void recordSuccess() {
        succeededAt = nanoTime.getAsLong();
        if (failures != null) {
            forgetFailures();
        }
    }

    public synchronized void recordFailure(Throwable failure) {
        long now = nanoTime.getAsLong();
        Failures before = current(now);
        failures = new Failures(before == null ? now : before.firstAt(), now, failure);
    }

    public synchronized void forgetFailures() {
        failures = null;
    }

    public boolean hasRecentSuccess() {
        return nanoTime.getAsLong() - succeededAt < RECENT_NANOS;
    }

    /** Describes the last failure if every write has failed for some time, and else returns null. */
    public @Nullable String whyFailing() {
        Failures run = current(nanoTime.getAsLong());
        return run != null && run.lastAt() - run.firstAt() >= MIN_FAILING_NANOS ? SafeText.of(run.last()) : null;
    }

    private @Nullable Failures current(long now) {
        Failures run = failures;
        return run != null && now - run.lastAt() < FORGET_NANOS ? run : null;
    }
}
