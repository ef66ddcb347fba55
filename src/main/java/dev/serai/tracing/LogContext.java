package dev.serai.tracing;

import dev.serai.event.Event;
import dev.serai.event.TraceContext;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The trace that the calling thread's log lines belong to. It needs no OpenTelemetry. SLF4J's MDC would not do: its basic implementation
 * copies the values into each thread that starts meanwhile, and a pool's thread would keep them.
 */
public final class LogContext {
    private static final ThreadLocal<@Nullable String> TRACE_PARENT = new ThreadLocal<>();

    private LogContext() {}

    /** Returns the {@code traceparent} of the calling thread's work, or null if it has no valid one. */
    public static @Nullable String traceParent() {
        String parent = TRACE_PARENT.get();
        return TraceContext.isValidParent(parent) ? parent : null;
    }

    /** Runs work whose log lines are about the event. */
    public static void run(@Nullable Event event, Runnable work) {
        call(event, () -> {
            work.run();
            return true;
        });
    }

    /** Runs work whose log lines are about the event, and returns its result. */
    public static <T> T call(@Nullable Event event, Supplier<T> work) {
        return call(event == null ? null : event.attribute(TraceContext.PARENT), work);
    }

    static <T> T call(@Nullable String traceParent, Supplier<T> work) {
        if (traceParent == null) {
            return work.get();
        }
        String outer = TRACE_PARENT.get();
        TRACE_PARENT.set(traceParent);
        try {
            return work.get();
        } finally {
            TRACE_PARENT.set(outer);
        }
    }
}
