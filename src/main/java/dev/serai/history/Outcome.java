package dev.serai.history;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where an event stands with one subscription. */
public enum Outcome {
    /** An attempt is under way, or is to come. */
    RETRYING(0),
    DELIVERED(1),
    DEAD_LETTERED(2),
    /** Given up on without a dead letter, because a user asked for that. */
    SKIPPED(3),
    /** It was not sent, because the ledger has an outcome for its key. */
    REPEATED(4),
    /** The subscription has stopped at it. */
    HALTED(5);

    /** Its number in the ledger. They count up from 0. */
    public final int code;

    Outcome(int code) {
        this.code = code;
    }

    static Outcome ofCode(int code) {
        return Stream.of(values())
                .filter(outcome -> outcome.code == code)
                .findFirst()
                .orElseThrow();
    }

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
