package dev.serai;

import java.util.concurrent.CompletableFuture;

/** Takes the events of a subscription. It is called for several keys at once, and for one key in order. */
@FunctionalInterface
public interface Handler {
    /**
     * The event is settled only once this returns. At the subscription's time-out the thread is interrupted.
     *
     * @throws Exception to fail for good, unless {@link Delivery#retry} or {@link Delivery#unavailable} was called first
     */
    void handle(Delivery event) throws Exception;

    /** The same handler, with a stage that is complete when it returns. */
    default AsyncHandler asAsync() {
        return event -> {
            handle(event);
            return CompletableFuture.completedFuture(null);
        };
    }
}
