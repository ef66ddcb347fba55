package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.delivery.policy.RecentAttempts;
import dev.serai.state.SubscriptionFault;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Follows one subscription's counters over time, to tell whether its attempts fail or hang and since when it has had its state. A
 * successful delivery never touches it. The lock of its {@link SharedSubscription} guards it.
 */
final class ConditionTracker {
    private static final Duration MIN_SILENCE = Duration.ofSeconds(10);

    private final RecentAttempts attempts = new RecentAttempts();
    private long failures;
    private SubscriptionCondition.@Nullable LastError lastError;
    private @Nullable SubscriptionCondition last;

    /** Whether requests were open at the last observation, and how many had ended by then. */
    private boolean waiting;

    private long endedRequests;

    /** Since when requests have been open, and none has ended. */
    private long silentSince;

    void recordFailure(String detail, Instant time) {
        failures++;
        lastError = new SubscriptionCondition.LastError(detail, time);
    }

    /** Forgets the attempts so far, because a user has resumed the subscription or changed its subscriber. */
    void reset(long now, long delivered) {
        attempts.observe(now, delivered, failures);
        attempts.reset();
    }

    /** Takes the subscription's running totals, and the number of its open requests. */
    void observe(long now, long delivered, long requests, int open) {
        attempts.observe(now, delivered, failures);
        if (!waiting || requests - open != endedRequests) {
            silentSince = now;
        }
        waiting = open > 0;
        endedRequests = requests - open;
    }

    /**
     * Returns why the subscription is failing, or null if it is not. A subscriber with a long time-out is expected to be slow, so it may be
     * silent for a third of that.
     */
    @Nullable
    String whyFailing(long now, Duration timeout) {
        if (waiting) {
            long maxSeconds = Math.max(MIN_SILENCE.toSeconds(), timeout.toSeconds() / 3);
            if (now - silentSince >= TimeUnit.SECONDS.toNanos(maxSeconds)) {
                return "the subscriber has not answered for more than " + maxSeconds + " seconds";
            }
        }
        return attempts.areFailing() ? requireNonNull(lastError).detail() : null;
    }

    /** Returns the same object for as long as nothing changes. {@code since} applies only if the state is new. */
    SubscriptionCondition update(SubscriptionStatus.State state, @Nullable String reason, Instant since) {
        boolean sameState = last != null && last.state() == state;
        if (last == null
                || !sameState
                || !Objects.equals(last.reason(), reason)
                || !Objects.equals(last.lastError(), lastError)) {
            last = new SubscriptionCondition(
                    state, last != null && sameState ? last.since() : since, reason, lastError);
        }
        return last;
    }

    /** A halt may be older than this instance, and is then its last error too. */
    SubscriptionCondition halted(SubscriptionFault fault) {
        lastError = lastError != null ? lastError : new SubscriptionCondition.LastError(fault.detail(), fault.time());
        last = new SubscriptionCondition(SubscriptionStatus.State.HALTED, fault.time(), fault.detail(), lastError);
        return last;
    }
}
