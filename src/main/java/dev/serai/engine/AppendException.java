package dev.serai.engine;

import org.jspecify.annotations.Nullable;

/** An append that was not acknowledged. */
public final class AppendException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public enum Kind {
        /** The engine will never take these events. Nothing was stored. */
        REFUSED,
        /** The engine will never take events of this size. Nothing was stored. */
        TOO_LARGE,
        /** Nothing was stored, and a later try may work. */
        UNAVAILABLE,
        /** The engine did not answer, and may have stored the events. */
        UNKNOWN
    }

    private final Kind kind;

    public AppendException(Kind kind, String message, @Nullable Throwable cause) {
        super(message, cause, false, false);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
