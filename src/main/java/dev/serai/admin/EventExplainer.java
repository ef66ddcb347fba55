package dev.serai.admin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.admin.EventExplanation.SubscriptionOutcome;
import dev.serai.config.compile.Subscription;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.delivery.DeliveryLocation;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.filter.EvaluationContext;
import dev.serai.filter.FilterException;
import dev.serai.history.Outcome;
import dev.serai.history.RunRecord;
import dev.serai.history.RunRecordStore;
import dev.serai.search.SearchHit;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import dev.serai.search.SearchWording;
import dev.serai.state.SavedPositions;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out, for each subscription of a namespace, what has become of one event and why. Blocks. */
public record EventExplainer(EventFinder finder) {
    private static final int MAX_RUN_RECORDS = 10_000;

    /**
     * Explains the latest event that has this id and matches the query. If no log has such an event, the run records of the id are used.
     *
     * @param origin if not null, only the event at this origin is explained
     * @throws RequestRejectedException if there is neither an event nor a run record
     */
    public EventExplanation explain(String id, @Nullable String origin, SearchQuery query) {
        AdminContext bus = finder.bus();
        SearchResult result = finder.latestWithId(id, origin, query);
        bus.delivery().flush().join();
        List<RunRecord> runs =
                bus.runStore().find(new RunRecordStore.Query(finder.namespace(), null, id, null, MAX_RUN_RECORDS));
        SearchHit hit = result.hits().isEmpty() ? null : result.hits().get(0);
        if (hit == null && runs.isEmpty()) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.NOT_FOUND, SearchWording.eventNotFound(id, result.coverage()));
        }
        SortedMap<String, SubscriptionOutcome> outcomes = new TreeMap<>();
        runs.stream()
                .filter(run -> hit == null || run.origin().equals(hit.origin()))
                .forEach(run -> outcomes.putIfAbsent(run.subscription(), recorded(run)));
        if (hit != null) {
            inferUnrecordedOutcomes(hit, outcomes);
            addInactiveSubscriptions(outcomes);
        }
        return new EventExplanation(hit, result.coverage(), outcomes);
    }

    /** A final outcome in a run record is kept. For other subscriptions, the outcome follows from the filter and the position. */
    private void inferUnrecordedOutcomes(SearchHit hit, Map<String, SubscriptionOutcome> outcomes) {
        AdminContext bus = finder.bus();
        List<Subscription> subscriptions = bus.catalog().subscriptions().stream()
                .filter(subscription -> subscription.namespace().equals(finder.namespace()))
                .toList();
        Map<String, DeliveryLocation> locations = bus.delivery()
                .locate(
                        subscriptions.stream().map(Subscription::key).toList(),
                        hit.engine(),
                        hit.partition(),
                        hit.position(),
                        requireNonNull(hit.event()).key(hit.raw().key()))
                .join();
        Map<String, Position> starts = SavedPositions.starts(logOf(hit).state(), hit.partition());
        EvaluationContext context = new EvaluationContext(requireNonNull(hit.event()));
        for (SubscriptionReport report : SubscriptionReport.of(bus, subscriptions)) {
            Subscription subscription = report.subscription();
            SubscriptionOutcome recorded = outcomes.get(subscription.name());
            RunRecord run = recorded == null ? null : recorded.run();
            if (run != null && run.outcome() != Outcome.RETRYING && run.outcome() != Outcome.HALTED) {
                continue;
            }
            SubscriptionOutcome outcome = run == null ? filteredOut(subscription, context) : null;
            if (outcome == null) {
                outcome = hit.position().isBefore(starts.getOrDefault(subscription.key(), hit.position()))
                        ? new SubscriptionOutcome(
                                "before-start",
                                "the event lies before the position where the subscription began, or was last moved to",
                                null)
                        : fromPosition(hit, report, locations.get(subscription.key()), run);
            }
            outcomes.put(subscription.name(), outcome);
        }
    }

    private void addInactiveSubscriptions(Map<String, SubscriptionOutcome> outcomes) {
        finder.bus().catalog().resources().stream()
                .filter(resource -> resource.kind().equals("Subscription")
                        && resource.metadata().namespace().equals(finder.namespace()))
                .forEach(resource -> outcomes.putIfAbsent(
                        resource.metadata().name(),
                        new SubscriptionOutcome("inactive", "no Broker selects the subscription", null)));
    }

    private Log logOf(SearchHit hit) {
        return finder.bus().engines().stream()
                .filter(open -> open.engine().name().equals(hit.engine()))
                .findFirst()
                .orElseThrow()
                .log();
    }

    /** Returns null unless the subscription's filter rejects the event. */
    private static @Nullable SubscriptionOutcome filteredOut(Subscription subscription, EvaluationContext context) {
        try {
            return subscription.filter().matches(context)
                    ? null
                    : new SubscriptionOutcome(
                            "filtered-out",
                            "this does not hold: " + subscription.filter().explainMismatch(context),
                            null);
        } catch (FilterException e) {
            // A filter that fails does not leave the event out. The subscription stores a dead letter for the event.
            return null;
        }
    }

    /** {@code location} is null if another instance owns the event's partition. */
    private SubscriptionOutcome fromPosition(
            SearchHit hit, SubscriptionReport report, @Nullable DeliveryLocation location, @Nullable RunRecord run) {
        SubscriptionReport.PartitionPosition position = report.positions().stream()
                .filter(each ->
                        each.engine().equals(hit.engine()) && each.partition().equals(hit.partition()))
                .findFirst()
                .orElse(null);
        boolean settled = location != null
                ? location.kind() == DeliveryLocation.Kind.SETTLED
                : position != null && hit.position().isBefore(position.next());
        if (settled) {
            return settledWithoutRecord(hit, report);
        }
        String backlog = position == null || position.lag() == null
                ? ""
                : "; " + Math.max(0, hit.position().offset() - position.next().offset())
                        + " records lie before it in its partition";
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
            case DELIVERING, BLOCKED, FAILING, UNKNOWN ->
                run != null && run.outcome() == Outcome.RETRYING
                        ? recorded(run)
                        : waiting(whyWaiting(status, location, backlog), null);
        };
    }

    /** Every failure leaves a run record, so the event was delivered if this store would still have such a record. */
    private SubscriptionOutcome settledWithoutRecord(SearchHit hit, SubscriptionReport report) {
        boolean ownsAllPartitions = report.positions().stream().allMatch(SubscriptionReport.PartitionPosition::owned);
        return finder.bus().runStore().covers(hit.storedAt(), ownsAllPartitions)
                ? new SubscriptionOutcome(
                        "delivered",
                        "the subscription has settled the event without a failure; only recent successes keep a run record",
                        null)
                : new SubscriptionOutcome(
                        "settled",
                        "the event was delivered unless it has a dead letter; its run record has expired, or is in another instance's store",
                        null);
    }

    private static String whyWaiting(SubscriptionStatus status, @Nullable DeliveryLocation location, String backlog) {
        if (location == null) {
            return "another instance owns the event's partition" + backlog;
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

    private static SubscriptionOutcome waiting(String reason, @Nullable RunRecord run) {
        return new SubscriptionOutcome("waiting", reason, run);
    }

    private static SubscriptionOutcome recorded(RunRecord run) {
        return new SubscriptionOutcome(
                run.outcome().label(), requireNonNullElse(run.detail(), "the subscriber took it"), run);
    }
}
