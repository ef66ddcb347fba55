package dev.serai.search;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The conditions and the time range of a search.
 *
 * @param conditions a record matches if it meets all of them
 * @param waitTime how long to wait for a new event if the range holds no match
 * @param limit the maximum number of hits for {@link Pick#ALL}
 * @param cursor where the previous page ended, or null for the first page
 */
public record SearchQuery(
        List<Condition> conditions,
        TimeRange range,
        Duration waitTime,
        Pick pick,
        int limit,
        @Nullable SearchCursor cursor) {
    public static final int MAX_HITS = 1000;

    /** Which of the matches a search returns. */
    public enum Pick {
        FIRST,
        LATEST,
        /** The newest matches, up to the limit. */
        ALL,
        /** The first two matches. The caller expects exactly one, and reports a second match as an error. */
        ONE
    }

    /**
     * The times of the records to search.
     *
     * @param until the first time after the range, or null for the end of the log
     * @param widens whether a record from before the range counts as a match if the range holds none, and if the record's time may be its producer's
     */
    public record TimeRange(Instant since, @Nullable Instant until, boolean widens) {
        boolean endsAfter(Instant time) {
            return until == null || time.isBefore(until);
        }
    }

    /** Returns the number of hits at which the search can stop. */
    int maxHits() {
        return switch (pick) {
            case FIRST, LATEST -> 1;
            case ONE -> 2;
            case ALL -> limit;
        };
    }
}
