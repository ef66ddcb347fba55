package dev.serai.delivery.subscriber;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one attempt ended.
 *
 * @param status the HTTP status, or 0 where there is none
 * @param detail what happened, as the end of a sentence
 * @param excerpt the start of a refusal's body, made safe
 */
public record Reply(
        Kind kind,
        int status,
        String detail,
        @Nullable String excerpt,
        @Nullable Duration retryAfter) {
    public static final Reply ACCEPTED = new Reply(Kind.ACCEPTED, 0, "the subscriber took it", null, null);

    public enum Kind {
        ACCEPTED,
        /** A working subscriber does not want it: a redirect, or a 4xx but 429. */
        REFUSED,
        /** The subscriber or the event may be at fault: a 5xx that is not {@link #AWAY}, or an endpoint's exception. */
        ERROR,
        /** A network error, a time-out, 429, or 502 to 504. */
        AWAY
    }

    public static Reply ofStatus(int status, @Nullable String excerpt, @Nullable Duration retryAfter) {
        if (status >= 200 && status < 300) {
            return ACCEPTED;
        }
        Kind kind = status == 429 || (status >= 502 && status <= 504)
                ? Kind.AWAY
                : status >= 500 ? Kind.ERROR : Kind.REFUSED;
        return new Reply(kind, status, "the subscriber answered " + status, excerpt, retryAfter);
    }

    public static Reply away(String why) {
        return new Reply(Kind.AWAY, 0, "the subscriber cannot be reached: " + why, null, null);
    }

    static Reply timedOut(Duration timeout) {
        return new Reply(Kind.AWAY, 0, "the subscriber did not answer within " + timeout, null, null);
    }

    static Reply error(String why) {
        return new Reply(Kind.ERROR, 0, "the subscriber failed: " + why, null, null);
    }

    public boolean isAccepted() {
        return kind == Kind.ACCEPTED;
    }

    public boolean isAway() {
        return kind == Kind.AWAY;
    }

    /** Whether it counts towards opening the circuit. */
    public boolean isFault() {
        return kind == Kind.AWAY || kind == Kind.ERROR;
    }
}
