package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.history.Outcome;
import dev.serai.state.SubscriptionFault;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The status of one subscription on this instance.
 *
 * @param counts the outcomes since the bus started; {@link Outcome#RETRYING} counts the failed attempts that were retried
 * @param requests the number of requests since the bus started
 * @param oldest when the oldest unsettled event of each partition was stored, by {@code ENGINE:PARTITION}. A partition is missing if it has
 *     no such event, or if this instance has not read that event
 * @param positions the checkpoints in the partitions that this instance owns, by engine and partition
 */
public record SubscriptionStatus(
        SubscriptionCondition condition,
        @Nullable SubscriptionFault fault,
        Map<Outcome, Long> counts,
        long requests,
        Map<String, Instant> oldest,
        Map<String, Map<String, Position>> positions) {
    /** Of the states of several instances, the one that comes first here stands for the bus. */
    public enum State {
        HALTED,
        PAUSED,
        CIRCUIT_OPEN,

        /** A dead letter cannot be stored. */
        BLOCKED,

        /** Most recent attempts have failed, or the subscriber has stopped answering. */
        FAILING,

        /** The subscriber has answered with Retry-After, its handler is not attached, or a limit of the bus is reached. */
        WAITING,

        /** There is no evidence for any other state. */
        UNKNOWN,

        DELIVERING;

        public String label() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public State state() {
        return condition.state();
    }

    public @Nullable String reason() {
        return condition.reason();
    }
}
