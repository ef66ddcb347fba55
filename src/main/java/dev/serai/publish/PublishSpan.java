package dev.serai.publish;

import dev.serai.admission.Caller;
import dev.serai.event.Event;
import dev.serai.tracing.PendingSpan;
import dev.serai.tracing.TraceSpan;
import dev.serai.tracing.Tracing;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The span of one publication. Its time and its parent are taken when the message enters the publish route. It starts only once the
 * message is decoded, because the events give its links, and its parent if the publisher has no span.
 */
final class PublishSpan {
    private final PendingSpan pending;
    private @Nullable TraceSpan started;

    PublishSpan(Tracing tracing, Caller caller, @Nullable String traceParent, @Nullable String traceState) {
        pending = tracing.span(Tracing.Operation.PUBLISH, caller.namespace(), null)
                .attribute("messaging.client.id", caller.name())
                .attribute("serai.publisher.kind", caller.kind().name().toLowerCase(Locale.ROOT))
                .childOfCurrent()
                .childOf(traceParent, traceState);
    }

    /** Starts the span if it has not started yet, and returns it. */
    synchronized TraceSpan start(List<Event> events) {
        started = started != null ? started : pending.start(events);
        return started;
    }

    void end(@Nullable Throwable refusal) {
        start(List.of()).end(refusal == null ? null : TraceSpan.errorType(PublishCounters.RefusalReason.of(refusal)));
    }
}
