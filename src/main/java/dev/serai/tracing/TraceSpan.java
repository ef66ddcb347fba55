package dev.serai.tracing;

import dev.serai.concurrent.LogThrottle;
import dev.serai.event.Event;
import dev.serai.event.Header;
import dev.serai.event.TraceContext;
import dev.serai.json.SafeText;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A span that has started. An exception from the host's sampler or span processor costs the span, and never an event. Thread-safe. */
public final class TraceSpan {
    private static final Logger LOG = LoggerFactory.getLogger(TraceSpan.class);
    private static final LogThrottle WARNINGS = new LogThrottle();

    private final Span span;
    private final @Nullable String traceParent;
    private final @Nullable String traceState;

    private TraceSpan(Span span) {
        Map<String, String> headers = new HashMap<>(4);
        W3CTraceContextPropagator.getInstance()
                .inject(Context.root().with(span), headers, (same, name, value) -> headers.put(name, value));
        this.span = span;
        this.traceParent = headers.get(TraceContext.PARENT);
        this.traceState = headers.get(TraceContext.STATE);
    }

    static TraceSpan start(SpanBuilder builder, Span parent) {
        try {
            return new TraceSpan(builder.setParent(Context.root().with(parent)).startSpan());
        } catch (RuntimeException e) {
            warn(e);
            return new TraceSpan(Span.wrap(parent.getSpanContext()));
        }
    }

    /** Returns the headers that make the receiver's spans children of this one. */
    public List<Header> headers() {
        return TraceContext.headers(traceParent, traceState);
    }

    /** Returns the event with this span's context, unless the event already has a context. */
    public Event injectInto(Event event) {
        return TraceContext.adopt(event, traceParent, traceState);
    }

    /** Runs the work with this as the thread's current span, and as the trace of its log lines. */
    public <T> T callAsCurrent(Supplier<T> work) {
        Scope scope = span.makeCurrent();
        try {
            return LogContext.call(traceParent, work);
        } finally {
            scope.close();
        }
    }

    public void attribute(String name, long value) {
        span.setAttribute(name, value);
    }

    /**
     * Ends the span.
     *
     * @param errorType the kind of failure, or null for a success. It is never an error's message, which may quote data or a secret
     */
    public void end(@Nullable String errorType) {
        try {
            if (errorType != null) {
                span.setStatus(StatusCode.ERROR).setAttribute("error.type", errorType);
            }
            span.end();
        } catch (RuntimeException e) {
            warn(e);
        }
    }

    /** Returns the name of a kind of failure as an error type, such as {@code hop-limit}. */
    public static String errorType(Enum<?> kind) {
        return kind.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static void warn(RuntimeException failure) {
        if (WARNINGS.shouldLog()) {
            LOG.warn("A span was not recorded, because OpenTelemetry failed: {}", SafeText.of(failure));
        }
    }
}
