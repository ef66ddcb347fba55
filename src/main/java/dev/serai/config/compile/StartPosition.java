package dev.serai.config.compile;

import dev.serai.config.model.ScalarParser;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.config.model.TimeParser;
import dev.serai.json.SafeText;
import java.time.Duration;
import java.time.Instant;

/** Where a subscription that has no position yet begins. */
public sealed interface StartPosition {
    StartPosition NEW_EVENTS = new Offset(-1);

    /** Returns the start that a {@code stream} field names. Throws an {@link IllegalArgumentException} that says what is wrong. */
    static StartPosition of(SubscriptionSpec.StreamSpec stream) {
        if (stream.since() == null) {
            return stream.offset() == null ? NEW_EVENTS : new Offset(stream.offset());
        }
        if (stream.offset() != null) {
            throw new IllegalArgumentException("has both offset and since; remove one");
        }
        return since(stream.since());
    }

    /** Parses a time or a duration in a resource, whose meaning must not depend on the day or the zone in which it is read. */
    private static StartPosition since(String text) {
        String since = text.strip();
        try {
            return TimeParser.isDateOrTime(since)
                    ? new Since(ScalarParser.time(since))
                    : new Ago(TimeParser.ago(since));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("since must be " + e.getMessage() + ", not " + SafeText.quote(since), e);
        }
    }

    /** Returns the text that identifies this start in a subscription state. A change of key can move the subscription. */
    String key();

    /**
     * The offset -1 is the end of the log, and 0 is its beginning. Any other offset is a record's number in a log with one
     * partition.
     */
    record Offset(long offset) implements StartPosition {
        @Override
        public String key() {
            return "offset " + offset;
        }
    }

    record Since(Instant time) implements StartPosition {
        @Override
        public String key() {
            return "since " + time;
        }
    }

    /** A time that is counted back from the moment when the subscription is first registered. */
    record Ago(Duration duration) implements StartPosition {
        @Override
        public String key() {
            return "since " + duration;
        }
    }
}
