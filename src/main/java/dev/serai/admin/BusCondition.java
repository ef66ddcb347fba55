package dev.serai.admin;

import dev.serai.delivery.SubscriptionCondition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state of one subscription on all instances of a bus.
 *
 * @param overall the most serious condition on an instance that owns partitions
 * @param instances by name
 */
public record BusCondition(SubscriptionCondition overall, List<BusCondition.Part> instances) {
    /** One instance's condition. {@code partitions} counts those that the instance owns, and is null if the instance is silent. */
    public record Part(String instance, @Nullable Integer partitions, SubscriptionCondition condition) {}
}
