package dev.serai.delivery;

import dev.serai.state.SubscriptionStateStore;
import dev.serai.subscriber.DeliveryTarget;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The {@link SharedSubscription}s of a bus, by key. A removed subscription stays for as long as a shard still has its deliveries. Thread-safe. */
final class SharedSubscriptions {
    private final int shards;
    private final RandomGenerator random;
    private final LongSupplier nanoTime;
    private final Map<String, SharedSubscription> byKey = new ConcurrentHashMap<>();

    SharedSubscriptions(int shards, RandomGenerator random, LongSupplier nanoTime) {
        this.shards = shards;
        this.random = random;
        this.nanoTime = nanoTime;
        getOrCreate(SubscriptionStateStore.MALFORMED);
    }

    /** Applies the subscriptions, and stops starting deliveries for those that are missing from {@code targets}. */
    synchronized void configure(List<DeliveryTarget> targets, double rateShare) {
        byKey.values().removeIf(shared -> shared.isRemoved() && shared.shardCount() == 0);
        Set<String> missing = new HashSet<>(byKey.keySet());
        missing.remove(SubscriptionStateStore.MALFORMED);
        for (DeliveryTarget target : targets) {
            missing.remove(target.subscription().key());
            getOrCreate(target.subscription().key()).configure(target, rateShare);
        }
        missing.forEach(key -> getOrCreate(key).markRemoved());
    }

    /** Takes the states and counters from before a restart. Call it before {@link #configure}. */
    synchronized void inheritFrom(SharedSubscriptions failed, List<DeliveryTarget> targets) {
        targets.forEach(target -> getOrCreate(target.subscription().key()));
        byKey.forEach((key, shared) -> Optional.ofNullable(failed.get(key)).ifPresent(shared::inheritFrom));
    }

    @Nullable
    SharedSubscription get(String key) {
        return byKey.get(key);
    }

    /** Returns a live view of all subscriptions, by key. */
    Map<String, SharedSubscription> all() {
        return Collections.unmodifiableMap(byKey);
    }

    /** Returns a subscription, and keeps it until the shard clears its waker. Returns null if there is none with this key. */
    synchronized @Nullable SharedSubscription join(String key, int shard, Runnable waker) {
        SharedSubscription shared = byKey.get(key);
        if (shared != null) {
            shared.setWaker(shard, waker);
        }
        return shared;
    }

    private SharedSubscription getOrCreate(String key) {
        return byKey.computeIfAbsent(key, unused -> new SharedSubscription(key, shards, random, nanoTime));
    }
}
