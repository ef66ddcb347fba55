package dev.serai.admin;

import dev.serai.config.model.TimeParser;
import dev.serai.deadletter.DeadLetter;
import dev.serai.event.Event;
import dev.serai.json.SafeText;
import dev.serai.search.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects the dead letters that match every component that is not null, and all the conditions.
 *
 * @param id the id of a dead letter, and not of its event
 * @param until the first time after the range in which the dead letters were made
 * @param conditions are tested against the event or record in the dead letter
 */
public record DeadLetterSelection(
        @Nullable String id,
        @Nullable String subscription,
        @Nullable String reason,
        @Nullable String eventId,
        @Nullable Instant since,
        @Nullable Instant until,
        List<Condition> conditions) {
    /**
     * Reads the parameters that are named as the components, {@code zone}, and those of {@link SearchQueryParser#conditions}.
     *
     * @throws IllegalArgumentException with a message that names the invalid parameter
     */
    public static DeadLetterSelection parse(Function<String, @Nullable String> parameters, Instant now) {
        TimeParser times = TimeParser.of(now, parameters.apply("zone"));
        String sinceText = parameters.apply("since");
        String untilText = parameters.apply("until");
        Instant since = sinceText == null ? null : times.parse("since", sinceText);
        Instant until = untilText == null ? null : times.parse("until", untilText);
        SearchQueryParser.checkOrder(since, until);
        return new DeadLetterSelection(
                parameters.apply("id"),
                parameters.apply("subscription"),
                parameters.apply("reason"),
                parameters.apply("eventId"),
                since,
                until,
                SearchQueryParser.conditions(name -> name.equals("id") ? null : parameters.apply(name)));
    }

    static DeadLetterSelection ofId(String id) {
        return new DeadLetterSelection(id, null, null, null, null, null, List.of());
    }

    /** Returns whether the dead letter matches everything but the conditions. */
    boolean matchesFields(ParsedDeadLetter parsed) {
        DeadLetter deadLetter = parsed.deadLetter();
        Event event = parsed.event();
        return (id == null || id.equals(parsed.id()))
                && (subscription == null || subscription.equals(deadLetter.subscription()))
                && (reason == null
                        || reason.equalsIgnoreCase(deadLetter.failure().reason().label()))
                && (eventId == null || (event != null && eventId.equals(event.getId())))
                && (since == null || !deadLetter.time().isBefore(since))
                && (until == null || deadLetter.time().isBefore(until));
    }

    /** Returns the selection in words. */
    String describe() {
        String words = Stream.concat(
                        Stream.of(
                                        describe("id", id),
                                        describe("subscription", subscription),
                                        describe("reason", reason),
                                        describe("event", eventId),
                                        describe("since", since),
                                        describe("until", until))
                                .flatMap(Optional::stream),
                        conditions.stream().map(Condition::description))
                .collect(Collectors.joining(" and "));
        return words.isEmpty() ? "all" : words;
    }

    private static Optional<String> describe(String name, @Nullable Object value) {
        return Optional.ofNullable(value).map(given -> name + " " + SafeText.quote(given.toString()));
    }
}
