package dev.serai.launcher;

import dev.serai.concurrent.LogThrottle;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigProperties;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts a span's links towards the size of the SDK's queue, and drops the spans that do not fit. The SDK counts only spans. The span of a
 * batch has up to a hundred links, so its queue would fill the launcher's heap while the collector is unavailable. Thread-safe.
 */
final class SpanQueueLimit {
    static final String SIZE_PROPERTY = "otel.bsp.max.queue.size";
    static final int DEFAULT_SIZE = 8192;

    private static final Logger LOG = LoggerFactory.getLogger(SpanQueueLimit.class);

    /** The spans and links in the queue. The SDK's queue has the same size, so it never drops a span that is counted here. */
    private final AtomicInteger queued = new AtomicInteger();

    private final AtomicLong dropped = new AtomicLong();
    private final LogThrottle warnings = new LogThrottle();

    /** Returns the processor that owns the queue, behind this limit. */
    SpanProcessor guarding(SpanProcessor queue, ConfigProperties properties) {
        int size = properties.getInt(SIZE_PROPERTY, DEFAULT_SIZE);
        return new SpanProcessor() {
            @Override
            public boolean isStartRequired() {
                return false;
            }

            @Override
            public void onStart(Context parent, ReadWriteSpan span) {}

            @Override
            public boolean isEndRequired() {
                return true;
            }

            @Override
            public void onEnd(ReadableSpan span) {
                if (span.getSpanContext().isSampled()) {
                    offer(span, queue, size);
                }
            }

            @Override
            public CompletableResultCode shutdown() {
                return queue.shutdown();
            }
        };
    }

    /** Returns an exporter that frees the room of the spans which it is given. */
    SpanExporter releasing(SpanExporter exporter) {
        return new SpanExporter() {
            @Override
            public CompletableResultCode export(Collection<SpanData> spans) {
                spans.forEach(span -> queued.addAndGet(-cost(span)));
                return exporter.export(spans);
            }

            @Override
            public CompletableResultCode flush() {
                return exporter.flush();
            }

            @Override
            public CompletableResultCode shutdown() {
                return exporter.shutdown();
            }
        };
    }

    private void offer(ReadableSpan span, SpanProcessor queue, int size) {
        int cost = cost(span.toSpanData());
        int total = queued.addAndGet(cost);
        if (total > size) {
            queued.addAndGet(-cost);
            long count = dropped.incrementAndGet();
            if (warnings.shouldLog()) {
                LOG.warn(
                        "Spans are dropped, because the collector does not take them fast enough. Dropped so far: {}",
                        count);
            }
            return;
        }
        queue.onEnd(span);
        if (total > size / 2 && total - cost <= size / 2) {
            // The SDK exports early only when it has many spans, however many links they have. This call does not wait.
            queue.forceFlush();
        }
    }

    private static int cost(SpanData span) {
        return 1 + span.getLinks().size();
    }
}
