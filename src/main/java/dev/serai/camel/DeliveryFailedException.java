package dev.serai.camel;

import dev.serai.deadletter.Failure;

/** Carries a final failure into the dead-letter channel. Retries are values, and never thrown. */
final class DeliveryFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    DeliveryFailedException(Failure failure) {
        super(failure.detail(), null, false, false);
    }
}
