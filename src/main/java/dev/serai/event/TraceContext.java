package dev.serai.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** W3C trace context, which an event carries in the extensions of the same names as the headers. */
public final class TraceContext {
    public static final String PARENT = "traceparent";
    public static final String STATE = "tracestate";

    private static final Pattern VALID_PARENT =
            Pattern.compile("(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}");
    private static final Pattern VALID_STATE = Pattern.compile("[!-~][ -~]{0,511}");

    private TraceContext() {}

    /**
     * Returns the event with a request's trace context. The event is returned unchanged if it already has a context, or
     * if the request's {@code traceparent} is absent or malformed.
     */
    public static Event adopt(Event event, @Nullable String parent, @Nullable String state) {
        if (parent == null || event.attribute(PARENT) != null || !isValidParent(parent)) {
            return event;
        }
        return event.with(PARENT, parent)
                .with(STATE, state != null && VALID_STATE.matcher(state).matches() ? state : null);
    }

    /** Returns the event with the trace context in its record's own headers, by the rules of {@link #adopt(Event, String, String)}. */
    public static Event adopt(Event event, RawRecord record) {
        byte[] parent = record.header(PARENT);
        if (parent == null) {
            return event;
        }
        byte[] state = record.header(STATE);
        return adopt(event, new String(parent, UTF_8), state == null ? null : new String(state, UTF_8));
    }

    public static boolean isValidParent(@Nullable String parent) {
        return parent != null && VALID_PARENT.matcher(parent).matches();
    }

    /** Returns the trace headers to send with the event. Malformed values are left out. */
    public static List<Header> headers(Event event) {
        String parent = event.attribute(PARENT);
        return parent == null ? List.of() : headers(parent, event.attribute(STATE));
    }

    /** Returns a trace context as headers. Malformed values are left out. */
    public static List<Header> headers(@Nullable String parent, @Nullable String state) {
        if (parent == null || !isValidParent(parent)) {
            return List.of();
        }
        return state != null && VALID_STATE.matcher(state).matches()
                ? List.of(Header.of(PARENT, parent), Header.of(STATE, state))
                : List.of(Header.of(PARENT, parent));
    }
}
