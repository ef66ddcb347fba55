package dev.serai.admin;

import dev.serai.config.store.RequestRejectedException;
import dev.serai.event.Event;
import dev.serai.search.Condition;
import dev.serai.search.LogSearch;
import dev.serai.search.SearchHit;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import dev.serai.search.SearchSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Searches the engines of a running bus for one caller, within the caller's namespace. Blocks.
 *
 * @param admin whether the caller is an admin. An admin of the default namespace also sees the records that are not events.
 * @param cancelled ends a search early once it returns true
 */
public record EventFinder(AdminContext bus, String namespace, boolean admin, BooleanSupplier cancelled) {
    /** Throws a {@link RequestRejectedException} if the query asked for exactly one event and the search has found a second. */
    public static void checkUnambiguous(SearchQuery query, SearchResult result) {
        if (query.pick() == SearchQuery.Pick.ONE && result.hits().size() > 1) {
            throw new RequestRejectedException(RequestRejectedException.Kind.CONFLICT, describeAmbiguity(result));
        }
    }

    /** Returns the error message for a search that expected one event and has found more. */
    public static String describeAmbiguity(SearchResult result) {
        return "more than one record matches: "
                + result.hits().stream().map(SearchHit::origin).collect(Collectors.joining(" and "));
    }

    /** Returns a search that is ready to run. Throws a {@link RequestRejectedException} if an engine is not ready. */
    public LogSearch search(SearchQuery query) {
        return new LogSearch(
                bus.readyEngines().stream()
                        .map(open -> new SearchSource(
                                open.engine().name(),
                                open.log(),
                                open.engine().spec().defaults()))
                        .toList(),
                query,
                this::isVisible,
                cancelled);
    }

    /**
     * Finds the latest event that has this id and matches the query, also before the query's range where times may be the producers'.
     *
     * @param origin if not null, only the event at this origin matches
     */
    SearchResult latestWithId(String id, @Nullable String origin, SearchQuery query) {
        List<Condition> conditions = new ArrayList<>(query.conditions());
        conditions.add(new Condition("the id", record -> {
            Event event = record.event();
            return event != null && event.getId().equals(id) && (origin == null || origin.equals(record.origin()));
        }));
        SearchQuery.TimeRange range =
                new SearchQuery.TimeRange(query.range().since(), query.range().until(), true);
        return search(new SearchQuery(conditions, range, Duration.ZERO, SearchQuery.Pick.LATEST, 1, null))
                .find(bus.clock().instant());
    }

    /** Returns a finder whose searches also end when {@code timeout} has passed. */
    EventFinder withTimeout(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        return new EventFinder(
                bus, namespace, admin, () -> cancelled.getAsBoolean() || System.nanoTime() - deadline > 0);
    }

    private boolean isVisible(SearchHit hit) {
        return hit.event() == null
                ? admin && namespace.equals(Event.DEFAULT_NAMESPACE)
                : hit.event().namespace().equals(namespace);
    }
}
