package dev.serai.feed;

import dev.serai.deadletter.DeadLetter;
import dev.serai.delivery.Reading;
import dev.serai.event.Event;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The routes that a feed's records pass. Each {@code done} gets null only if the thing was seen to be stored. */
public interface FeedRoutes extends Reading.Route {
    /** Does not block. The route goes on, and {@code done} runs, on the given thread. */
    void publish(Event event, String namespace, Executor thread, Consumer<@Nullable Throwable> done);

    /** Does not block. */
    void store(DeadLetter letter, Consumer<@Nullable Throwable> done);

    /** Whether the failure means only that a route is starting or stopping. */
    boolean isNotRunning(Throwable failure);
}
