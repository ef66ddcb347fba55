package dev.serai.admin;

import dev.serai.admin.EventExplanation.SubscriptionOutcome;
import dev.serai.config.compile.Catalog;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.history.RunRecord;
import dev.serai.history.RunRecordStore;
import dev.serai.search.SearchHit;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import dev.serai.search.SearchWording;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out, for each subscription of a namespace, what has become of one event and why. Blocks. */
public record EventExplainer(EventFinder finder) {
    private static final int MAX_RUN_RECORDS = 10_000;

    /**
     * Explains the latest event that has this id and matches the query. If no log has such an event, the run records of the id are used.
     *
     * @param origin if not null, only the event at this origin is explained
     * @throws RequestRejectedException if there is neither an event nor a run record
     */
    public EventExplanation explain(String id, @Nullable String origin, SearchQuery query) {
        AdminContext bus = finder.bus();
        SearchResult result = finder.latestWithId(id, origin, query);
        SearchHit hit = result.hits().isEmpty() ? null : result.hits().get(0);
        // A run record is stored before its event is settled, so the records are read after the positions.
        OutcomeInference inference = hit == null ? null : new OutcomeInference(bus, finder.namespace(), hit);
        bus.delivery().flush().join();
        List<RunRecord> runs =
                bus.runStore().find(new RunRecordStore.Query(finder.namespace(), null, id, null, MAX_RUN_RECORDS));
        if (hit == null && runs.isEmpty()) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.NOT_FOUND, SearchWording.eventNotFound(id, result.coverage()));
        }
        SortedMap<String, SubscriptionOutcome> outcomes = new TreeMap<>();
        runs.stream()
                .filter(run -> hit == null || run.origin().equals(hit.origin()))
                .forEach(run -> outcomes.putIfAbsent(run.subscription(), SubscriptionOutcome.of(run)));
        if (inference != null) {
            inference.addTo(outcomes);
            addRemainingSubscriptions(outcomes);
        }
        return new EventExplanation(hit, result.coverage(), outcomes);
    }

    private void addRemainingSubscriptions(Map<String, SubscriptionOutcome> outcomes) {
        Catalog catalog = finder.bus().catalog();
        catalog.resources().stream()
                .filter(resource -> resource.kind().equals("Subscription")
                        && resource.metadata().namespace().equals(finder.namespace()))
                .forEach(resource -> outcomes.putIfAbsent(
                        resource.metadata().name(),
                        catalog.subscription(resource.key()) == null
                                ? new SubscriptionOutcome("inactive", "no Broker selects the subscription", null)
                                : new SubscriptionOutcome(
                                        "unknown", "the subscription was added just now; ask again", null)));
    }
}
