package dev.serai.admin;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.TaskFailures;
import dev.serai.delivery.SubscriptionCondition;
import dev.serai.json.SafeText;
import dev.serai.state.InstanceRoster;
import java.time.Clock;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the other instances of a bus the states of this instance's subscriptions, through the state store of one engine that they share.
 * Thread-safe; blocks.
 */
public final class InstanceReporter {
    /** The roster in one engine. */
    private record Shared(String engine, InstanceRoster roster) {}

    private static final Logger LOG = LoggerFactory.getLogger(InstanceReporter.class);

    /** A failing subscription has a new last error all the time, which alone is not worth a prompt write. */
    private static final long DETAILS_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

    /** While states keep changing, a large report is written less often than a small one. */
    private static final int CHARS_PER_SECOND = 5000, MAX_WRITE_INTERVAL_SECONDS = 10;

    private final String name = Stream.of("HOSTNAME", "COMPUTERNAME")
                    .map(System::getenv)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .map(host -> SafeText.of(host, 63))
                    .orElse("instance")
            + "-" + UUID.randomUUID().toString().substring(0, 8);

    private final Clock clock;
    private final AtomicReference<@Nullable Shared> shared = new AtomicReference<>();

    // This object's monitor guards the remaining fields.
    private @Nullable Map<String, SubscriptionCondition> written;
    private long writtenAt;
    private int writtenChars;
    private Map<String, Integer> renewedPartitions = Map.of();
    private long renewedAt;
    private boolean stopped;

    public InstanceReporter(Clock clock) {
        this.clock = clock;
    }

    /** Returns the name of this instance, which is new after each start. */
    String name() {
        return name;
    }

    /** Returns the engine whose state store has the roster. It is empty if all engines are local, so that there is no other instance. */
    static Optional<AdminContext.OpenEngine> sharedEngine(List<AdminContext.OpenEngine> engines) {
        return engines.stream()
                .filter(open -> !open.engine().isLocal())
                .min(Comparator.comparing(open -> open.engine().name()));
    }

    /** Does not block. */
    InstanceRoster roster(AdminContext.OpenEngine engine) {
        String engineName = engine.engine().name();
        return requireNonNull(shared.updateAndGet(known -> known != null
                                && known.engine().equals(engineName)
                        ? known
                        : new Shared(
                                engineName, new InstanceRoster(engine.log()::state, name, clock, System::nanoTime))))
                .roster();
    }

    /**
     * Writes what is due. Call it every few seconds. A bus that has never had a subscription writes nothing.
     *
     * @param partitions how many partitions this instance owns, by engine
     */
    public synchronized void report(
            List<AdminContext.OpenEngine> engines,
            Map<String, SubscriptionCondition> conditions,
            Map<String, Integer> partitions) {
        if (!stopped && (written != null || !conditions.isEmpty())) {
            withRoster(engines, roster -> report(roster, conditions, partitions));
        }
    }

    /** Removes this instance from the roster for good, so that the others do not show it as silent. */
    public synchronized void leave(List<AdminContext.OpenEngine> engines) {
        if (!stopped) {
            stopped = true;
            withRoster(engines, roster -> {
                if (roster.hasSlot()) {
                    roster.leave();
                }
            });
        }
    }

    /** The report comes before the renewal, so that an instance which cannot write its report falls silent. */
    private void report(
            InstanceRoster roster, Map<String, SubscriptionCondition> conditions, Map<String, Integer> partitions) {
        long now = System.nanoTime();
        if (roster.hasSlot() && isWriteDue(conditions, now)) {
            write(roster, conditions, now);
        }
        if (!roster.hasSlot()
                || !partitions.equals(renewedPartitions)
                || now - renewedAt >= InstanceRoster.RENEWAL_INTERVAL.toNanos()) {
            boolean joined = roster.renew(partitions);
            renewedAt = now;
            renewedPartitions = partitions;
            if (joined) {
                write(roster, conditions, now);
            }
        }
    }

    private boolean isWriteDue(Map<String, SubscriptionCondition> conditions, long now) {
        Map<String, SubscriptionCondition> before = written;
        if (before == null) {
            return true;
        }
        long age = now - writtenAt;
        if (age < TimeUnit.SECONDS.toNanos(Math.min(MAX_WRITE_INTERVAL_SECONDS, writtenChars / CHARS_PER_SECOND))
                || conditions.equals(before)) {
            return false;
        }
        return age >= DETAILS_INTERVAL_NANOS
                || !conditions.keySet().equals(before.keySet())
                || conditions.entrySet().stream()
                        .anyMatch(each -> each.getValue().state()
                                != requireNonNull(before.get(each.getKey())).state());
    }

    private void write(InstanceRoster roster, Map<String, SubscriptionCondition> conditions, long now) {
        String report = InstanceReport.format(name, conditions);
        written = null;
        roster.writeReport(report);
        written = conditions;
        writtenAt = now;
        writtenChars = report.length();
    }

    private void withRoster(List<AdminContext.OpenEngine> engines, Consumer<InstanceRoster> work) {
        try {
            sharedEngine(engines)
                    .filter(AdminContext.OpenEngine::reachable)
                    .map(this::roster)
                    .ifPresent(work);
        } catch (RuntimeException e) {
            if (TaskFailures.isDefect(e)) {
                throw e;
            }
            LOG.debug("The other instances cannot be told this instance's status", e);
        }
    }
}
