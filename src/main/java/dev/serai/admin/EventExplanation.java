package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;

import dev.serai.history.Outcome;
import dev.serai.history.RunRecord;
import dev.serai.search.SearchCoverage;
import dev.serai.search.SearchHit;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * What has become of one event in each subscription of its namespace.
 *
 * @param hit the event in its log, or null if only run records of the event were found
 * @param searched what the search for the event has read
 * @param subscriptions the outcome for each subscription, sorted by the subscription's name
 */
public record EventExplanation(
        @Nullable SearchHit hit, SearchCoverage searched, SortedMap<String, SubscriptionOutcome> subscriptions) {
    /**
     * What has become of the event in one subscription.
     *
     * @param outcome the label of a recorded {@link Outcome}, or one of {@code waiting}, {@code filtered-out}, {@code before-start},
     *     {@code unknown} and {@code inactive}
     * @param run the latest run record of the event in this subscription, if the outcome rests on one
     */
    public record SubscriptionOutcome(
            String outcome, String reason, @Nullable RunRecord run) {
        static SubscriptionOutcome of(RunRecord run) {
            return new SubscriptionOutcome(
                    run.outcome().label(), requireNonNullElse(run.detail(), "the subscriber took it"), run);
        }
    }
}
