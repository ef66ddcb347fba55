package dev.serai.feed;

import dev.serai.health.Health;
import dev.serai.health.HealthTracker;
import dev.serai.health.Probe;
import dev.serai.json.SafeText;
import dev.serai.subscriber.SecretRedactor;
import java.time.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Derives a feed's health from the steps of its reader, and from a probe of its source while it is connected. The reader's thread reports
 * the steps. Thread-safe; never blocks.
 */
final class FeedMonitor {
    private final String name;
    private final SecretRedactor redactor;
    private final HealthTracker tracker;

    private @Nullable Long connectingSince;
    private boolean standby;

    /** Null unless the source is connected. */
    private @Nullable Probe probe;

    /** Why the reader last failed, or null if it has connected since. */
    private @Nullable String failure;

    FeedMonitor(String name, SecretRedactor redactor, Clock clock) {
        this.name = name;
        this.redactor = redactor;
        this.tracker = new HealthTracker(clock);
    }

    synchronized void onConnecting() {
        connectingSince = System.nanoTime();
        standby = false;
    }

    /** Runs the check every few seconds until {@link #onDisconnecting}. */
    synchronized void onConnected(Probe.Check check) {
        probe = new Probe("feed-" + name, check);
        probe.start();
    }

    /** The feed stays unavailable if its probe has found it so. */
    synchronized void onDisconnecting() {
        if (probe != null) {
            failure = probe.hasResult() ? probe.failure() : failure;
            probe.close();
            probe = null;
            connectingSince = System.nanoTime();
        }
    }

    synchronized void onStandby() {
        standby = true;
        failure = null;
    }

    synchronized void onFailure(Throwable cause) {
        standby = false;
        failure = SafeText.of(cause);
    }

    /** {@code whyBlocked} says why the feed's records cannot be stored, or is null. */
    synchronized Health health(@Nullable String whyBlocked) {
        if (standby) {
            return tracker.update(Health.State.STANDBY, "another instance reads it");
        }
        String unavailable = probe == null ? whyNotConnected() : probe.failure();
        // A source that has failed is available again only once a check has confirmed that.
        unavailable = unavailable == null && probe != null && !probe.hasResult() ? failure : unavailable;
        if (unavailable != null) {
            return tracker.update(Health.State.UNAVAILABLE, redactor.redact(unavailable));
        }
        if (probe == null || !probe.hasResult()) {
            return tracker.update(
                    Health.State.UNKNOWN,
                    connectingSince == null ? "it waits until the engines are ready" : "it is connecting");
        }
        return whyBlocked != null
                ? tracker.update(Health.State.DEGRADED, "its records cannot be stored: " + whyBlocked)
                : tracker.update(Health.State.AVAILABLE, null);
    }

    private @Nullable String whyNotConnected() {
        boolean hangs = connectingSince != null && System.nanoTime() - connectingSince > Probe.MAX_WAIT.toNanos();
        return failure == null && hangs ? Probe.NO_ANSWER : failure;
    }
}
