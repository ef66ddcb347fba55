package dev.serai.history;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where an event stands with one subscription. */
public enum Outcome {
    // The ledger stores the first four by their order.
    /** An attempt is under way, or is to come. */
    RETRYING,
    DELIVERED,
    DEAD_LETTERED,
    /** Given up on without a dead letter, because a user asked for that. */
    SKIPPED,
    /** It was not sent, because the ledger has an outcome for its key. */
    REPEATED,
    /** The subscription has stopped at it. */
    HALTED;

    /** As users see it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static Outcome ofLabel(String label) {
        return Stream.of(values())
                .filter(outcome -> outcome.label().equalsIgnoreCase(label))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("an outcome is one of "
                        + Stream.of(values()).map(Outcome::label).collect(Collectors.joining(", "))));
    }
}
