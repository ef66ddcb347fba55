package dev.serai.delivery.subscriber;

import java.util.function.Consumer;

/** One request that waits for its reply. {@code headers} are the lines that only this request has. */
record HttpCall(HttpSubscriber subscriber, String headers, HttpForm content, Consumer<Reply> done) {}
