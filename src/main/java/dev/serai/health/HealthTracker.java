package dev.serai.health;

import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Remembers since when one part of a bus has had its state. */
public final class HealthTracker {
    private final Clock clock;
    private @Nullable Health last;

    public HealthTracker(Clock clock) {
        this.clock = clock;
    }

    /** Notes the present state. A new reason for the same state does not change {@link Health#since}. */
    public synchronized Health update(Health.State state, @Nullable String reason) {
        Instant since = last != null && last.state() == state
                ? last.since()
                : clock.instant().truncatedTo(ChronoUnit.SECONDS);
        last = new Health(state, since, reason);
        return last;
    }
}
