package dev.serai.resource;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which events go to which subscriber, and how. */
public record SubscriptionSpec(
        @Nullable List<String> types,
        @Nullable PartitionSpec partition,
        @Nullable EventFilter filter,
        @Default("[]") List<FilterSpec> filters,
        @Nullable MutationSpec mutation,
        @Default("{}") StreamSpec stream,
        @Default(value = "key", cloudStreams = "strict") Ordering ordering,
        @Default("16") @Range(min = 1, max = 10_000) int concurrency,
        @Default("false") boolean deduplicate,

        @Default(value = "deadLetter", cloudStreams = "halt")
        OnFailure onFailure,

        @Default("false") boolean paused,
        SubscriberSpec subscriber) {
    /** Which events wait for each other. */
    public enum Ordering {
        KEY,
        STRICT,
        NONE
    }

    /** What becomes of an event that the subscriber has refused for good. */
    public enum OnFailure {
        DEAD_LETTER,
        HALT,
        SKIP
    }

    /** The events that share the value of one attribute. */
    public record PartitionSpec(PartitionSpec.Type type, String id) {
        public enum Type {
            BY_SOURCE,
            BY_TYPE,
            BY_SUBJECT,
            BY_CORRELATION_ID,
            BY_CAUSATION_ID
        }
    }

    /** Cloud Streams's filter. Each type reads its own field, and an attribute without a value need only be there. */
    public record EventFilter(
            EventFilter.Type type,
            @Nullable Map<String, @Nullable String> attributes,
            @Nullable String expression) {
        public enum Type {
            ATTRIBUTES,
            EXPRESSION
        }
    }

    /** One dialect; exactly one field is set. */
    public record FilterSpec(
            @Nullable Map<String, String> exact,
            @Nullable Map<String, String> prefix,
            @Nullable Map<String, String> suffix,
            @Nullable List<FilterSpec> all,
            @Nullable List<FilterSpec> any,
            @Nullable FilterSpec not,
            @Nullable String sql,
            @Nullable JsonNode payload,
            @Nullable JsonNode pattern) {}

    /** Each type reads its own field. The expression is one in jq, or an object with such leaves. */
    public record MutationSpec(
            MutationSpec.Type type,
            @Nullable JsonNode expression,
            @Nullable Webhook webhook) {
        public enum Type {
            EXPRESSION,
            WEBHOOK
        }
    }

    /** A service that answers an event with the one to deliver. */
    public record Webhook(EndpointUri serviceUri) {}

    /** Where a subscription starts; at most one field is set. */
    public record StreamSpec(
            @Nullable @Range(min = -1, max = Long.MAX_VALUE) Long offset,
            @Nullable String since) {}
}
