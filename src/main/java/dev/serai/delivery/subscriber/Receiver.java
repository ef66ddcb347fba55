package dev.serai.delivery.subscriber;

import dev.serai.resource.SubscriberSpec;
import java.util.concurrent.CompletionStage;

/** What a host attaches to a subscription in the bus's own process. */
@FunctionalInterface
public interface Receiver {
    /** On a thread that may block, and that is interrupted once the subscription's time-out has passed. */
    CompletionStage<Reply> receive(Parcel parcel, SubscriberSpec spec);
}
