package dev.serai.delivery.subscriber;

import java.util.function.Consumer;

/** One request that waits for its reply. */
record HttpCall(HttpSubscriber subscriber, HttpForm content, Consumer<Reply> done) {}
