package dev.serai.resource;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which events go to which subscriber, and how. */
public record SubscriptionSpec(
        @Nullable List<String> types,
        @Default("[]") List<FilterSpec> filters,
        @Default("{}") StreamSpec stream,
        @Default("key") Ordering ordering,
        @Default("16") @Range(min = 1, max = 10_000) int concurrency,
        SubscriberSpec subscriber) {

    /** Which events wait for each other. */
    public enum Ordering {
        KEY,
        STRICT,
        NONE
    }

    /** One of the CloudEvents Subscriptions dialects; exactly one field is set. */
    public record FilterSpec(
            @Nullable Map<String, String> exact,
            @Nullable Map<String, String> prefix,
            @Nullable Map<String, String> suffix,
            @Nullable List<FilterSpec> all,
            @Nullable List<FilterSpec> any,
            @Nullable FilterSpec not) {}

    /** Where a subscription starts; at most one field is set. */
    public record StreamSpec(
            @Nullable @Range(min = -1, max = Long.MAX_VALUE) Long offset,
            @Nullable String since) {}
}
