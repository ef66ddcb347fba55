package dev.serai.catalog;

import java.time.Duration;
import java.time.Instant;

/** Where a subscription that has no position yet begins. */
public sealed interface Start {
    Start NEW_EVENTS = new Offset(-1);

    /** Identifies the choice in stored state: a subscription whose start has another key is rewound. */
    String key();

    /** -1 is the end of the log, 0 its beginning, and any other number a record of a log with one partition. */
    record Offset(long offset) implements Start {
        @Override
        public String key() {
            return "offset " + offset;
        }
    }

    record Since(Instant time) implements Start {
        @Override
        public String key() {
            return "since " + time;
        }
    }

    /** Counted back from when the subscription is first seen. */
    record Ago(Duration duration) implements Start {
        @Override
        public String key() {
            return "since " + duration;
        }
    }
}
