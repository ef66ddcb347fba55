package dev.serai.camel;

import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.delivery.Attempt;
import dev.serai.delivery.Dispatcher;
import dev.serai.publish.Publisher;
import org.jspecify.annotations.Nullable;

/** What the component's endpoints need of a running bus. */
public interface Bus {
    Publisher publisher();

    DeadLetterQueue deadLetters();

    /** Null stops attempts from starting. */
    void deliverThrough(Attempt.@Nullable Route route);

    void startReading(String engine, Dispatcher.Route route);

    /** Returns once the engine's positions are saved. May be called twice. */
    void stopReading(String engine);
}
