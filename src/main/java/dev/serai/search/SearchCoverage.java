package dev.serai.search;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a search has read, and so what its result proves.
 *
 * @param recordsRead how many records in the range, or new ones, were tested. Only the records that the caller may see count.
 * @param nonEvents how many of those are not events
 * @param earlierRecordsRead how many records before the range were tested, because their times may be their producers'
 * @param earlierMatch a record before the range that meets the conditions and is not among the hits
 * @param waited how long the search has waited for new records in vain
 */
public record SearchCoverage(
        List<Engine> engines,
        SearchQuery.TimeRange range,
        End end,
        long recordsRead,
        long nonEvents,
        long earlierRecordsRead,
        @Nullable SearchHit earlierMatch,
        Duration waited,
        ConditionFailures failures) {
    /** {@code producerTimes} says whether a record's time may be one that its producer has chosen. */
    public record Engine(String name, int partitions, boolean producerTimes) {}

    /** Why the search ended. */
    public enum End {
        /** The whole range was read. */
        COMPLETE,
        /** The search had as many matches as it returns. */
        LIMIT,
        /** The search was cancelled, or reached its time limit. */
        INTERRUPTED
    }
}
