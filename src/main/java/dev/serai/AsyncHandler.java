package dev.serai;

import java.util.concurrent.CompletionStage;

/** A {@link Handler} whose work goes on after it has returned. */
@FunctionalInterface
public interface AsyncHandler {
    /** The event is settled only once the stage completes. One that is not complete at the subscription's time-out is tried again. */
    CompletionStage<?> handle(Delivery event) throws Exception;
}
