package dev.serai.search;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of a search.
 *
 * @param hits the matches, oldest first
 * @param nearMisses if nothing matched, the records that met the most conditions
 * @param next the cursor of the page with the next older matches, or null if there is no such page
 */
public record SearchResult(
        List<SearchHit> hits,
        SearchCoverage coverage,
        List<NearMiss> nearMisses,
        @Nullable SearchCursor next) {
    /** A record that did not match, with a description of each condition that the record failed. */
    public record NearMiss(SearchHit hit, List<String> unmetConditions) {}
}
