package dev.serai.delivery.subscriber;

import java.util.function.Consumer;

/** One request that waits for its reply. */
record HttpCall(HttpSubscriber subscriber, Parcel.Content content, Consumer<Reply> done) {}
