package dev.serai.delivery;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * The state of one subscription on one instance. Its times are whole seconds.
 *
 * @param since when the instance first saw the state, or when the subscription halted
 * @param reason what has caused the state, or null if the subscription is delivering or paused
 * @param lastError the latest failure since the instance started, whatever the state is now
 */
public record SubscriptionCondition(
        SubscriptionStatus.State state,
        Instant since,
        @Nullable String reason,
        @Nullable LastError lastError) {
    public record LastError(String detail, Instant time) {
        public LastError {
            time = time.truncatedTo(ChronoUnit.SECONDS);
        }
    }

    public SubscriptionCondition {
        since = since.truncatedTo(ChronoUnit.SECONDS);
    }
}
