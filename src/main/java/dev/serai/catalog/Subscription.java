package dev.serai.catalog;

import dev.serai.event.Event;
import dev.serai.filter.Filter;
import dev.serai.resource.SubscriberSpec;
import dev.serai.resource.SubscriptionSpec;

/** A checked subscription. {@code ordinal} is its index in the catalog's list. */
public record Subscription(
        int ordinal,
        String namespace,
        String name,
        Filter filter,
        Start start,
        SubscriptionSpec.Ordering ordering,
        int concurrency,
        SubscriberSpec subscriber)
        implements Follower {

    /** Unique on a bus. */
    @Override
    public String key() {
        return namespace + "/" + name;
    }

    @Override
    public String toString() {
        return namespace.equals(Event.DEFAULT_NAMESPACE) ? name : key();
    }
}
