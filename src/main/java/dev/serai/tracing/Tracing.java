package dev.serai.tracing;

import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.Tracer;
import org.jspecify.annotations.Nullable;

/** Creates the spans of one bus, following OpenTelemetry's semantic conventions for messaging and for CloudEvents. Thread-safe. */
public final class Tracing {
    public enum Operation {
        PUBLISH("publish", "send", SpanKind.PRODUCER),
        /** An attempt to send events to an HTTP address, a broker or a Camel endpoint. */
        DELIVER("deliver", "send", SpanKind.CLIENT),
        /** An attempt of a handler or a route in this process. */
        PROCESS("process", "process", SpanKind.CONSUMER),
        /** A call of a mutation's webhook. */
        MUTATE("mutate", "send", SpanKind.CLIENT),
        DEAD_LETTER("dead-letter", "send", SpanKind.CLIENT);

        private final String label;
        private final String type;
        private final SpanKind kind;

        Operation(String label, String type, SpanKind kind) {
            this.label = label;
            this.type = type;
            this.kind = kind;
        }
    }

    private final Tracer tracer;
    private final String bus;

    Tracing(OpenTelemetry telemetry, String bus) {
        this.tracer = telemetry.getTracer("dev.serai");
        this.bus = bus;
    }

    /** Returns a span whose time begins now. It is named after the subscription if there is one, and otherwise after the bus. */
    public PendingSpan span(Operation operation, String namespace, @Nullable String subscription) {
        String destination = subscription != null ? subscription : bus;
        return new PendingSpan(
                        tracer.spanBuilder(operation.label + " " + destination).setSpanKind(operation.kind))
                .attribute("messaging.system", "serai")
                .attribute("messaging.operation.name", operation.label)
                .attribute("messaging.operation.type", operation.type)
                .attribute("messaging.destination.name", destination)
                .attribute("messaging.destination.subscription.name", subscription)
                .attribute("serai.bus", bus)
                .attribute("serai.namespace", namespace);
    }
}
