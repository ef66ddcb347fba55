package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.Subscription;
import dev.serai.subscriber.DeliveryTarget;
import org.jspecify.annotations.Nullable;

/** What the queue, cursors and attempts of one subscription on one shard share. */
final class SubscriptionContext {
    final String key;
    final SharedSubscription shared;
    final ShardContext shard;
    final DeliveryLatencies latencies;
    final RunRecorder.RecentSuccesses recentSuccesses = new RunRecorder.RecentSuccesses();
    private @Nullable ExpressionRunner expressions;

    SubscriptionContext(SharedSubscription shared, ShardContext shard) {
        this.key = shared.key;
        this.shared = shared;
        this.shard = shard;
        String namespace = key.contains("/") ? key.substring(0, key.indexOf('/')) : ShardResources.NO_NAMESPACE;
        this.latencies = shard.latenciesByNamespace().computeIfAbsent(namespace, unused -> new DeliveryLatencies());
    }

    /** Returns false for the context of malformed records. */
    boolean hasTarget() {
        return shared.target() != null;
    }

    DeliveryTarget target() {
        return requireNonNull(shared.target());
    }

    Subscription subscription() {
        return target().subscription();
    }

    boolean isHeld() {
        return shared.isHeld();
    }

    ExpressionRunner expressions() {
        expressions = expressions != null
                ? expressions
                : new ExpressionRunner(shard.expressions().get());
        return expressions;
    }

    @Override
    public String toString() {
        return shared.toString();
    }
}
