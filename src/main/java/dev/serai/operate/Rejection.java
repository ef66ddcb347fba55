package dev.serai.operate;

/** A request that cannot be met, with a message fit for its sender. */
public final class Rejection extends RuntimeException {
    private static final long serialVersionUID = 1;

    public enum Kind {
        INVALID,
        FORBIDDEN,
        NOT_FOUND,
        CONFLICT,
        UNAVAILABLE
    }

    private final Kind kind;

    public Rejection(Kind kind, String message) {
        super(message, null, false, false);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
