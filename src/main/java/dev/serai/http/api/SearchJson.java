package dev.serai.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.EventExplanation;
import dev.serai.admin.EventStatistics;
import dev.serai.deadletter.DeadLetter;
import dev.serai.event.Event;
import dev.serai.event.StructuredFormat;
import dev.serai.history.RunRecord;
import dev.serai.json.JsonTrees;
import dev.serai.search.ConditionFailures;
import dev.serai.search.SearchCoverage;
import dev.serai.search.SearchCursor;
import dev.serai.search.SearchHit;
import dev.serai.search.SearchResult;
import dev.serai.search.SearchWording;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** Renders the results of searches as the API returns them. The command line uses the same form when it searches an engine directly. */
public final class SearchJson {
    private SearchJson() {}

    /** The event or record is raw JSON inside the returned tree, so the tree must be written out before that part can be read. */
    public static ObjectNode hit(SearchHit hit) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("origin", hit.origin())
                .put("storedAt", hit.storedAt().toString());
        Optional.ofNullable(hit.raw().key()).ifPresent(key -> json.put("key", new String(key, UTF_8)));
        Event event = hit.event();
        return event == null
                ? json.putRawValue("record", JsonTrees.raw(DeadLetter.describe(hit.raw())))
                : json.putRawValue("event", JsonTrees.raw(StructuredFormat.write(event)));
    }

    public static ObjectNode result(SearchResult result) {
        SearchCursor next = result.next();
        ObjectNode json = coverage(result.coverage())
                .put("read", result.coverage().recordsRead())
                .put("more", result.coverage().end() != SearchCoverage.End.COMPLETE)
                .put("next", next == null ? null : next.encode());
        json.putArray("items")
                .addAll(result.hits().stream().map(SearchJson::hit).toList());
        ArrayNode nearest = json.putArray("nearest");
        result.nearMisses()
                .forEach(miss -> nearest.add(hit(miss.hit()).put("unmet", String.join(", ", miss.unmetConditions()))));
        return json;
    }

    /** Returns an object whose only member is {@code failures}. */
    public static ObjectNode failures(ConditionFailures failures) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        ArrayNode samples = json.putObject("failures")
                .put("count", failures.count())
                .put("summary", failures.describe("record"))
                .putArray("samples");
        failures.samples()
                .forEach(sample ->
                        samples.addObject().put("origin", sample.origin()).put("message", sample.message()));
        return json;
    }

    /** Returns an object with the member {@code searched}, and with {@code failures} if there are any. */
    private static ObjectNode coverage(SearchCoverage coverage) {
        ObjectNode json =
                coverage.failures().count() > 0 ? failures(coverage.failures()) : JsonNodeFactory.instance.objectNode();
        ArrayNode engines = json.putObject("searched")
                .put("summary", SearchWording.describe(coverage))
                .put("since", coverage.range().since().toString())
                .put("until", Objects.toString(coverage.range().until(), null))
                .put("end", coverage.end().name().toLowerCase(Locale.ROOT))
                .putArray("engines");
        coverage.engines()
                .forEach(engine -> engines.addObject()
                        .put("name", engine.name())
                        .put("partitions", engine.partitions())
                        .put("producerTimes", engine.producerTimes()));
        return json;
    }

    static ObjectNode explanation(EventExplanation explanation) {
        ObjectNode json = explanation.hit() == null ? coverage(explanation.searched()) : hit(explanation.hit());
        ArrayNode subscriptions = json.putArray("subscriptions");
        explanation.subscriptions().forEach((name, outcome) -> {
            ObjectNode item = subscriptions
                    .addObject()
                    .put("subscription", name)
                    .put("outcome", outcome.outcome())
                    .put("reason", outcome.reason());
            RunRecord run = outcome.run();
            if (run != null) {
                item.put("attempts", run.attempts()).put("time", run.ended().toString());
            }
        });
        return json;
    }

    static ObjectNode groups(EventStatistics.Result<EventStatistics.Group> groups) {
        ObjectNode json = coverage(groups.coverage()).put("more", groups.truncated());
        ArrayNode items = json.putArray("items");
        for (EventStatistics.Group group : groups.items()) {
            ObjectNode item = items.addObject()
                    .put("value", group.value())
                    .put("count", group.count())
                    .put("last", group.lastStoredAt().toString());
            Optional.ofNullable(group.schema()).ifPresent(schema -> item.set("schema", schema));
        }
        return json;
    }

    static ObjectNode types(EventStatistics.Result<EventStatistics.TypeSummary> types) {
        ObjectNode json = coverage(types.coverage()).put("more", types.truncated());
        ArrayNode items = json.putArray("items");
        for (EventStatistics.TypeSummary type : types.items()) {
            EventStatistics.Group seen = type.seen();
            ObjectNode item = items.addObject().put("type", type.type()).put("count", seen == null ? 0 : seen.count());
            if (seen != null) {
                item.put("last", seen.lastStoredAt().toString());
            }
            item.put("declared", type.declaration() != null);
            Optional.ofNullable(type.declaration())
                    .ifPresent(declaration -> item.put("description", declaration.description()));
            Optional.ofNullable(type.schema()).ifPresent(schema -> item.set("schema", schema));
        }
        return json;
    }
}
