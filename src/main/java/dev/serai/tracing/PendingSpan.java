package dev.serai.tracing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.event.Event;
import dev.serai.event.Header;
import dev.serai.event.TraceContext;
import dev.serai.json.SafeText;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A span that has not started yet. The first valid context that it is offered becomes its parent. For one thread at a time. */
public final class PendingSpan {
    /** Publishers choose the values of attributes, and a span stays in memory until it is exported. */
    private static final int MAX_VALUE_LENGTH = 200;

    private static final TextMapGetter<List<Header>> HEADERS = new TextMapGetter<>() {
        // Older versions of the API, which a host may have, require this method.
        @SuppressWarnings("deprecation")
        @Override
        public Iterable<String> keys(List<Header> headers) {
            return headers.stream().map(Header::name).toList();
        }

        @Override
        public @Nullable String get(@Nullable List<Header> headers, String name) {
            for (Header header : requireNonNull(headers)) {
                if (header.name().equals(name)) {
                    return new String(requireNonNull(header.value()), UTF_8);
                }
            }
            return null;
        }
    };

    private final SpanBuilder builder;
    private Span parent = Span.getInvalid();

    PendingSpan(SpanBuilder builder) {
        this.builder = builder.setStartTimestamp(Instant.now());
    }

    /** Offers the calling thread's current span as the parent. */
    public PendingSpan childOfCurrent() {
        return offerParent(Span.current());
    }

    /** Offers a W3C trace context as the parent. */
    public PendingSpan childOf(@Nullable String traceParent, @Nullable String traceState) {
        return offerParent(Span.wrap(parse(TraceContext.headers(traceParent, traceState))));
    }

    /** Sets an attribute, unless the value is null. */
    public PendingSpan attribute(String name, @Nullable String value) {
        if (value != null) {
            builder.setAttribute(name, SafeText.of(value, MAX_VALUE_LENGTH));
        }
        return this;
    }

    public PendingSpan attribute(String name, long value) {
        builder.setAttribute(name, value);
        return this;
    }

    /**
     * Starts the span, with a link to the trace context of each event. A single event describes the span itself, and its context is offered
     * as the parent. The events of a batch describe their links.
     */
    public TraceSpan start(List<Event> events) {
        for (Event event : events) {
            SpanContext creation = parse(TraceContext.headers(event));
            if (events.size() == 1) {
                offerParent(Span.wrap(creation));
                builder.setAllAttributes(describe(event));
            }
            if (creation.isValid()) {
                builder.addLink(creation, events.size() == 1 ? Attributes.empty() : describe(event));
            }
        }
        if (events.size() > 1) {
            builder.setAttribute("messaging.batch.message_count", events.size());
        }
        return TraceSpan.start(builder, parent);
    }

    private PendingSpan offerParent(Span candidate) {
        parent = parent.getSpanContext().isValid() ? parent : candidate;
        return this;
    }

    private static SpanContext parse(List<Header> headers) {
        return Span.fromContext(W3CTraceContextPropagator.getInstance().extract(Context.root(), headers, HEADERS))
                .getSpanContext();
    }

    /** Leaves out the data and the extensions, which may hold anything. */
    private static Attributes describe(Event event) {
        String id = SafeText.of(event.getId(), MAX_VALUE_LENGTH);
        AttributesBuilder attributes = Attributes.builder()
                .put("messaging.message.id", id)
                .put("cloudevents.event_id", id)
                .put("cloudevents.event_source", SafeText.of(event.source(), MAX_VALUE_LENGTH))
                .put("cloudevents.event_type", SafeText.of(event.getType(), MAX_VALUE_LENGTH))
                .put("cloudevents.event_spec_version", "1.0");
        String subject = event.getSubject();
        if (subject != null) {
            attributes.put("cloudevents.event_subject", SafeText.of(subject, MAX_VALUE_LENGTH));
        }
        return attributes.build();
    }
}
