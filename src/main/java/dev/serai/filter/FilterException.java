package dev.serai.filter;

/** An expression has failed on an event, which so neither matches nor fails to. */
public final class FilterException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean missing;

    FilterException(String why) {
        this(why, false);
    }

    FilterException(String why, boolean missing) {
        super(why, null, false, false);
        this.missing = missing;
    }

    /** Whether it failed after it had asked for something that the event lacks. */
    boolean isMissing() {
        return missing;
    }
}
