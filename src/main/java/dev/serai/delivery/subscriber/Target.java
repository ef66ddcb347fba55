package dev.serai.delivery.subscriber;

import dev.serai.catalog.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * A subscription with what it calls.
 *
 * @param webhook of its mutation, which answers with a body
 */
public record Target(
        Subscription subscription,
        Subscriber subscriber,
        @Nullable Subscriber webhook) {}
