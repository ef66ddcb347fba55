package dev.serai.deadletter;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether this instance keeps a queue's dead letters from expiring.
 *
 * @param lastCompleteCheckAt when a check last saw every message and renewed those that were due, or null if none has yet
 * @param failure why dead letters may expire, or null if no reason is known
 */
public record RenewalStatus(
        @Nullable Instant lastCompleteCheckAt, @Nullable String failure) {
    /** The status until the first check has completed or failed. */
    public static final RenewalStatus UNKNOWN = new RenewalStatus(null, null);
}
