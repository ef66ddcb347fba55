package dev.serai;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One page of a search.
 *
 * @param matches the oldest first
 * @param next the cursor for {@link EventSearch#page} that gives the next older matches, or null on the last page
 * @param failures says on how many records a condition has failed and why, or is null if none has
 * @param searched says what the search has read, and how to search further
 */
public record MatchPage(
        List<Match> matches,
        @Nullable String next,
        @Nullable String failures,
        String searched) {}
