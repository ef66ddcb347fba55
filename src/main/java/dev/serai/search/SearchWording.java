package dev.serai.search;

import dev.serai.json.SafeText;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Says what a search has read and how to search further. The sentences claim nothing about the records that were not read. */
public final class SearchWording {
    private SearchWording() {}

    /** Returns the message for an event that neither a search nor the run records have. */
    public static String eventNotFound(String id, SearchCoverage coverage) {
        return "no event with the id " + SafeText.quote(id) + " was found. " + describe(coverage)
                + " If the event was refused, the reason is in the response to its publisher or, for a feed, in a dead letter.";
    }

    public static String describe(SearchCoverage coverage) {
        SearchQuery.TimeRange range = coverage.range();
        List<String> sentences = new ArrayList<>();
        sentences.add("The search read " + count(coverage.recordsRead(), "record") + " in "
                + coverage.engines().stream()
                        .map(engine ->
                                "the engine " + engine.name() + " (" + count(engine.partitions(), "partition") + ")")
                        .collect(Collectors.joining(" and "))
                + ", from " + range.since() + " to " + (range.until() == null ? "the end of the log" : range.until())
                + ".");
        sentences.add(
                switch (coverage.end()) {
                    case COMPLETE -> "It covered the whole range.";
                    case LIMIT -> "It stopped at its limit of matches.";
                    case INTERRUPTED ->
                        "It was cancelled or reached its time limit, so a part of the range may be unread.";
                });
        if (!coverage.waited().isZero()) {
            sentences.add("It then waited " + coverage.waited().toMillis() + " ms for new records.");
        }
        if (coverage.nonEvents() > 0) {
            sentences.add("Of the records, " + coverage.nonEvents()
                    + " could not be read as events; jq finds the content of such a record under .data.");
        }
        if (coverage.engines().stream().anyMatch(SearchCoverage.Engine::producerTimes)) {
            sentences.add(
                    "On Kafka a record's time may be set by its producer, so a record that arrived in the range can lie outside it.");
        }
        if (coverage.earlierRecordsRead() > 0) {
            sentences.add("The search therefore also read " + count(coverage.earlierRecordsRead(), "record")
                    + " before the range.");
        }
        SearchHit earlier = coverage.earlierMatch();
        if (earlier != null) {
            sentences.add("A record before the range matches: to get " + earlier.origin() + ", give since as "
                    + earlier.storedAt() + ".");
        } else if (coverage.end() == SearchCoverage.End.COMPLETE) {
            sentences.add(
                    "To search further, give an earlier since" + (range.until() == null ? "" : " or a later until")
                            + ". An engine may have deleted old records, and a bus shows only those of the caller's namespace.");
        }
        return String.join(" ", sentences);
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
