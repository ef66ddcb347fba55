package dev.serai.resource;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What holds for a group of subscriptions.
 *
 * @param selector the labels that they all have; if null, it takes those that no other Broker selects
 */
public record BrokerSpec(
        @Default("{}") Dispatch dispatch,
        @Nullable Map<String, String> selector,
        @Nullable ServiceSpec service) {
    /** The retry policy is for subscribers that have none. */
    public record Dispatch(
            @Nullable RetryPolicy retryPolicy, @Nullable Sequencing sequencing) {}

    /** Writes each event's position into an attribute. */
    public record Sequencing(
            Strategy strategy,
            @Default("sequence") String attributeName,
            @Default("overwrite") Conflict attributeConflictResolution,
            @Nullable String fallbackAttributeName) {
        public enum Strategy {
            NONE,
            ATTRIBUTE
        }

        public enum Conflict {
            OVERWRITE,
            FALLBACK
        }
    }
}
