package dev.serai.camel;

import dev.serai.admin.ParsedDeadLetter;
import dev.serai.deadletter.DeadLetter;
import dev.serai.event.Event;
import dev.serai.tracing.TraceSpan;
import dev.serai.tracing.Tracing;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The span for storing one dead letter, in the trace of its event. */
final class DeadLetterSpan {
    private DeadLetterSpan() {}

    /** Returns the result of {@code store}. The span has an error only if the dead letter was not stored. */
    static CompletableFuture<?> around(Tracing tracing, DeadLetter deadLetter, Supplier<CompletableFuture<?>> store) {
        Event event = ParsedDeadLetter.eventOf(deadLetter);
        TraceSpan span = tracing.span(Tracing.Operation.DEAD_LETTER, deadLetter.namespace(), deadLetter.subscription())
                .attribute(
                        "serai.dead_letter.reason",
                        deadLetter.failure().reason().label())
                .attribute("serai.origin", deadLetter.origin())
                .start(event == null ? List.of() : List.of(event));
        CompletableFuture<?> stored = store.get();
        stored.whenComplete((done, failure) -> span.end(failure == null ? null : "unavailable"));
        return stored;
    }
}
