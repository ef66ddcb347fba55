package dev.serai.subscriber;

import dev.serai.config.compile.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * A subscription with the subscriber that it delivers to.
 *
 * @param webhook the webhook of the subscription's mutation, which responds with the changed event, or null if there is none
 * @param tracing null if the bus records no spans
 */
public record DeliveryTarget(
        Subscription subscription,
        Subscriber subscriber,
        @Nullable Subscriber webhook,
        @Nullable AttemptTracing tracing) {
    /** Creates a target whose attempts have no spans. */
    public DeliveryTarget(Subscription subscription, Subscriber subscriber, @Nullable Subscriber webhook) {
        this(subscription, subscriber, webhook, null);
    }
}
