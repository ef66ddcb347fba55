package dev.serai.delivery;

/** An engine cannot be used as it is configured, and trying again will not help. */
final class UnusableEngineException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnusableEngineException(String message) {
        super(message, null, false, false);
    }
}
