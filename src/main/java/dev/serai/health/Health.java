package dev.serai.health;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The health of an engine, a feed or the dead-letter queue, as this instance sees it.
 *
 * @param since when this instance first saw the present state
 * @param reason why the state is not {@link State#AVAILABLE}, or null if it is
 */
public record Health(
        Health.State state, Instant since, @Nullable String reason) {
    public enum State {
        /** The first check has not ended yet. */
        UNKNOWN,
        AVAILABLE,
        /** Another instance reads the feed. */
        STANDBY,
        /** An engine takes publishes but cannot be read completely, or a feed is connected but its records cannot be stored. */
        DEGRADED,
        /** An engine refuses publishes, because its log has reached its size limit. */
        FULL,
        UNAVAILABLE;

        /** Returns whether something is known to be wrong. */
        public boolean isFailure() {
            return this == DEGRADED || this == FULL || this == UNAVAILABLE;
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
