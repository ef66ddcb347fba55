package dev.serai.admin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.admin.EventExplanation.SubscriptionOutcome;
import dev.serai.config.compile.Subscription;
import dev.serai.delivery.DeliveryLocation;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.event.Event;
import dev.serai.history.Outcome;
import dev.serai.history.RunRecord;
import dev.serai.search.SearchHit;
import dev.serai.state.SettlementEvidence;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Infers the outcomes of one event that have no final run record, from the engine's saved state and from this instance's memory. */
final class OutcomeInference {
    private static final Duration MAX_CHECKPOINT_WAIT = Duration.ofSeconds(3);
    private static final Duration CHECKPOINT_POLL_INTERVAL = Duration.ofMillis(200);

    private final AdminContext bus;
    private final SearchHit hit;
    private final Log log;
    private final List<Subscription> subscriptions;
    private final Map<String, DeliveryLocation> locations;
    private final SettlementEvidence evidence;

    /** Reads the positions. Only a saved checkpoint is evidence, so this waits briefly for one after an edit, or if the event was only just settled. */
    OutcomeInference(AdminContext bus, String namespace, SearchHit hit) {
        this.bus = bus;
        this.hit = hit;
        this.subscriptions = bus.catalog().subscriptions().stream()
                .filter(subscription -> subscription.namespace().equals(namespace))
                .toList();
        Event event = requireNonNull(hit.event());
        String key = event.key(hit.raw().key());
        this.locations = bus.delivery()
                .locate(
                        subscriptions.stream().map(Subscription::key).toList(),
                        hit.engine(),
                        hit.partition(),
                        hit.position(),
                        key)
                .join();
        this.log = bus.engines().stream()
                .filter(open -> open.engine().name().equals(hit.engine()))
                .findFirst()
                .orElseThrow()
                .log();
        Supplier<SettlementEvidence> read = () -> new SettlementEvidence(
                log.state(),
                hit.partition(),
                hit.position(),
                key,
                event,
                bus.runStore().id());
        long deadline = System.nanoTime() + MAX_CHECKPOINT_WAIT.toNanos();
        SettlementEvidence saved = read.get();
        while (isAboutToChange(saved) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(CHECKPOINT_POLL_INTERVAL.toNanos());
            saved = read.get();
        }
        this.evidence = saved;
    }

    /** Gives an outcome to each subscription that has none in {@code outcomes}, or only that of a failed attempt. */
    void addTo(Map<String, SubscriptionOutcome> outcomes) {
        for (SubscriptionReport report : SubscriptionReport.of(bus, subscriptions)) {
            SubscriptionOutcome recorded = outcomes.get(report.subscription().name());
            RunRecord run = recorded == null ? null : recorded.run();
            if (run == null || run.outcome() == Outcome.RETRYING || run.outcome() == Outcome.HALTED) {
                outcomes.put(report.subscription().name(), infer(report, run));
            }
        }
    }

    private boolean isAboutToChange(SettlementEvidence saved) {
        return subscriptions.stream()
                .anyMatch(subscription -> !saved.hasLatestChangeOf(subscription)
                        || (isSettledInMemory(subscription) && !saved.isPassedBy(subscription)));
    }

    private boolean isSettledInMemory(Subscription subscription) {
        DeliveryLocation location = locations.get(subscription.key());
        return location != null && location.kind() == DeliveryLocation.Kind.SETTLED;
    }

    private SubscriptionOutcome infer(SubscriptionReport report, @Nullable RunRecord failedAttempt) {
        SettlementEvidence.Finding finding = evidence.about(report.subscription());
        if (finding instanceof SettlementEvidence.Delivered delivered) {
            return bus.runStore().retains(hit.storedAt())
                    ? inferred(
                            "delivered",
                            "the subscription has settled the event without a failure"
                                    + (delivered.pendingAgain()
                                            ? ", and will send it again because of a rewind"
                                            : "; only recent successes keep a run record"))
                    : inferred(
                            "unknown",
                            "the event was delivered unless it has a dead letter; the run record of a failure may have expired");
        }
        if (finding instanceof SettlementEvidence.FilteredOut out) {
            return inferred(
                    "filtered-out",
                    (out.formerFilter()
                                    ? "the subscription had another filter then, and "
                                    : out.reached() ? "" : "the subscription has not passed the event yet, but ")
                            + "this does not hold: " + out.mismatch());
        }
        if (finding instanceof SettlementEvidence.BeforeStart) {
            return inferred("before-start", "the event lies before the position where the subscription began");
        }
        if (finding instanceof SettlementEvidence.Skipped) {
            return inferred("skipped", "a user moved the subscription forward, past the event");
        }
        if (finding instanceof SettlementEvidence.Unknown unknown) {
            return inferred("unknown", unknown.reason());
        }
        return isSettledInMemory(report.subscription())
                ? inferred(
                        "unknown", "this instance has settled the event, but has not saved a checkpoint that shows how")
                : pending(report, failedAttempt);
    }

    private SubscriptionOutcome pending(SubscriptionReport report, @Nullable RunRecord run) {
        String backlog = report.positions().stream()
                .filter(each -> each.engine().equals(hit.engine())
                        && each.partition().equals(hit.partition())
                        && log.countsRecords())
                .findFirst()
                .map(position -> "; "
                        + Math.max(0, hit.position().offset() - position.next().offset())
                        + " records lie before it in its partition")
                .orElse("");
        SubscriptionStatus status = report.status();
        return switch (status.state()) {
            case HALTED ->
                new SubscriptionOutcome(
                        "halted",
                        "the subscription has halted at "
                                + requireNonNull(status.fault()).origin() + ", because " + status.reason() + backlog,
                        run);
            case PAUSED -> waiting("the subscription is paused" + backlog, run);
            case CIRCUIT_OPEN -> waiting("the circuit is open, because " + status.reason() + backlog, run);
            case WAITING -> waiting("the subscription is told to wait, because " + status.reason() + backlog, run);
            default ->
                run != null && run.outcome() == Outcome.RETRYING
                        ? SubscriptionOutcome.of(run)
                        : waiting(
                                whyWaiting(
                                        status,
                                        locations.get(report.subscription().key()),
                                        backlog),
                                null);
        };
    }

    /** {@code location} is null unless this instance owns the event's partition. */
    private static String whyWaiting(SubscriptionStatus status, @Nullable DeliveryLocation location, String backlog) {
        if (location == null) {
            return "another instance owns the event's partition, and had not settled the event at its last checkpoint"
                    + backlog;
        }
        if (location.kind() == DeliveryLocation.Kind.RUNNING) {
            return "the subscriber is being called";
        }
        if (location.behind() != null) {
            return "it is behind " + location.behind() + ", which has the same key";
        }
        return requireNonNullElse(status.reason(), "the subscription has not started to deliver the event yet")
                + backlog;
    }

    private static SubscriptionOutcome inferred(String outcome, String reason) {
        return new SubscriptionOutcome(outcome, reason, null);
    }

    private static SubscriptionOutcome waiting(String reason, @Nullable RunRecord run) {
        return new SubscriptionOutcome("waiting", reason, run);
    }
}
