package dev.serai.operate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.catalog.Subscription;
import dev.serai.delivery.Positions;
import dev.serai.delivery.Pulse;
import dev.serai.delivery.Whereabouts;
import dev.serai.engine.Position;
import dev.serai.event.Excerpt;
import dev.serai.filter.FilterException;
import dev.serai.filter.Trial;
import dev.serai.history.Outcome;
import dev.serai.history.Run;
import dev.serai.history.Runs;
import dev.serai.search.Found;
import dev.serai.search.Hit;
import dev.serai.search.Query;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Says, for each subscription of a namespace, what has become of one event and why. Blocks. */
public record Journey(Finder finder) {
    private record Answer(
            String outcome, String reason, @Nullable Run run) {}

    /** Of the latest event that the query finds, or else from the run records of that id alone. */
    public ObjectNode explain(String id, Query query) {
        Running bus = finder.bus();
        Found found = finder.search(query).find(bus.clock().instant());
        bus.scheduler().flush().join();
        List<Run> runs = bus.runs().find(new Runs.Query(finder.namespace(), null, id, null, 10_000));
        Hit hit = found.hits().isEmpty() ? null : found.hits().get(0);
        if (hit == null && runs.isEmpty()) {
            throw new Rejection(
                    Rejection.Kind.NOT_FOUND,
                    "no event with the id " + Excerpt.quote(id) + " is among the " + found.read() + " stored since "
                            + query.since().truncatedTo(ChronoUnit.SECONDS)
                            + ". Look further back with since. If it is not there, it was refused, with the reason in the answer to its publisher or, from a feed, in a dead letter");
        }
        ObjectNode json = hit == null ? JsonNodeFactory.instance.objectNode() : hit.toJson();
        Map<String, Answer> answers = new TreeMap<>();
        runs.stream()
                .filter(run -> hit == null || run.origin().equals(hit.origin()))
                .forEach(run -> answers.putIfAbsent(run.subscription(), recorded(run)));
        if (hit != null) {
            follow(hit, answers);
        }
        ArrayNode items = json.putArray("subscriptions");
        answers.forEach((name, answer) -> {
            ObjectNode item = items.addObject()
                    .put("subscription", name)
                    .put("outcome", answer.outcome())
                    .put("reason", answer.reason());
            Optional.ofNullable(answer.run())
                    .ifPresent(run -> item.put("attempts", run.attempts())
                            .put("time", run.ended().toString()));
        });
        return json;
    }

    /** A record of an outcome stands. Anything else is worked out from the filter and the position. */
    private void follow(Hit hit, Map<String, Answer> answers) {
        Running bus = finder.bus();
        List<Subscription> all = bus.catalog().subscriptions().stream()
                .filter(each -> each.namespace().equals(finder.namespace()))
                .toList();
        Map<String, Whereabouts> live = bus.scheduler()
                .locate(all.stream().map(Subscription::key).toList(), hit.engine(), hit.partition(), hit.position())
                .join();
        Map<String, Position> starts = Positions.starts(
                bus.engines().stream()
                        .filter(engine -> engine.engine().name().equals(hit.engine()))
                        .findFirst()
                        .orElseThrow()
                        .log()
                        .state(),
                hit.partition());
        Trial trial = new Trial(requireNonNull(hit.event()));
        for (Status status : Status.of(bus, all)) {
            Subscription subscription = status.subscription();
            Run run = Optional.ofNullable(answers.get(subscription.name()))
                    .map(Answer::run)
                    .orElse(null);
            if (run == null || run.outcome() == Outcome.RETRYING || run.outcome() == Outcome.HALTED) {
                Answer filtered = run == null ? filtered(subscription, trial) : null;
                answers.put(
                        subscription.name(),
                        filtered != null
                                ? filtered
                                : hit.position().isBefore(starts.getOrDefault(subscription.key(), hit.position()))
                                        ? new Answer(
                                                "before-start",
                                                "it lies before where the subscription began, or was last moved to",
                                                null)
                                        : underWay(hit, status, live.get(subscription.key()), run));
            }
        }
        bus.catalog().resources().stream()
                .filter(each -> each.kind().equals("Subscription")
                        && each.metadata().namespace().equals(finder.namespace()))
                .forEach(each -> answers.putIfAbsent(
                        each.metadata().name(), new Answer("inactive", "no Broker selects the subscription", null)));
    }

    private static @Nullable Answer filtered(Subscription subscription, Trial trial) {
        try {
            return subscription.filter().matches(trial)
                    ? null
                    : new Answer(
                            "filtered-out",
                            "this does not hold: " + subscription.filter().unmet(trial),
                            null);
        } catch (FilterException isDeadLettered) {
            return null;
        }
    }

    private Answer underWay(Hit hit, Status status, @Nullable Whereabouts live, @Nullable Run run) {
        Status.Place place = status.places().stream()
                .filter(each ->
                        each.engine().equals(hit.engine()) && each.partition().equals(hit.partition()))
                .findFirst()
                .orElse(null);
        if (live != null
                ? live.kind() == Whereabouts.Kind.SETTLED
                : place != null && hit.position().isBefore(place.next())) {
            return finder.bus()
                            .runs()
                            .covers(hit.storedAt(), status.places().stream().allMatch(Status.Place::owned))
                    ? new Answer(
                            "delivered",
                            "the subscription has settled it without a failure; only recent successes keep a record",
                            null)
                    : new Answer(
                            "settled",
                            "it was delivered unless it has a dead letter; its run record has expired, or is in another instance's store",
                            null);
        }
        Pulse pulse = status.pulse();
        String backlog = place == null || place.lag() == null
                ? ""
                : "; " + Math.max(0, hit.position().offset() - place.next().offset())
                        + " records lie before it in its partition";
        return switch (pulse.state()) {
            case HALTED ->
                new Answer(
                        "halted",
                        "the subscription has halted at "
                                + requireNonNull(pulse.fault()).origin() + ", because " + pulse.why() + backlog,
                        run);
            case PAUSED -> new Answer("waiting", "the subscription is paused" + backlog, run);
            case CIRCUIT_OPEN -> new Answer("waiting", "the circuit is open, because " + pulse.why() + backlog, run);
            case WAITING ->
                new Answer("waiting", "the subscription is told to wait, because " + pulse.why() + backlog, run);
            case DELIVERING, BLOCKED ->
                run != null && run.outcome() == Outcome.RETRYING
                        ? recorded(run)
                        : new Answer(
                                "waiting",
                                live == null
                                        ? "another instance has its partition" + backlog
                                        : live.kind() == Whereabouts.Kind.RUNNING
                                                ? "the subscriber is being called"
                                                : live.behind() != null
                                                        ? "it is behind " + live.behind() + ", which has the same key"
                                                        : requireNonNullElse(pulse.why(), "its turn has not come")
                                                                + backlog,
                                null);
        };
    }

    private static Answer recorded(Run run) {
        return new Answer(run.outcome().label(), requireNonNullElse(run.detail(), "the subscriber took it"), run);
    }
}
