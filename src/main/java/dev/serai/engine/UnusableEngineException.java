package dev.serai.engine;

/** An engine cannot be used as it is configured, and trying again will not help. */
public final class UnusableEngineException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public UnusableEngineException(String message) {
        super(message, null, false, false);
    }
}
