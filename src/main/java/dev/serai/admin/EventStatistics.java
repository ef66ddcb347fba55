package dev.serai.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.admission.NamespacePolicy;
import dev.serai.config.model.EventTypeSpec;
import dev.serai.event.Event;
import dev.serai.event.EventTree;
import dev.serai.schema.SchemaInference;
import dev.serai.search.SearchCoverage;
import dev.serai.search.SearchHit;
import dev.serai.search.SearchQuery;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Counts the events that match a query, by the values of an attribute. Blocks. */
public record EventStatistics(EventFinder finder) {
    /** {@code truncated} says whether a limit on time or on the number of groups may have left events uncounted. */
    public record Result<T>(List<T> items, boolean truncated, SearchCoverage coverage) {}

    /**
     * The events that share one value of the attribute.
     *
     * @param lastStoredAt when the newest of these events was stored
     * @param schema if the attribute is the type, a JSON Schema that was inferred from the data of a recent event
     */
    public record Group(
            String value,
            long count,
            Instant lastStoredAt,
            @Nullable JsonNode schema) {}

    /**
     * An event type that is declared, was seen, or both.
     *
     * @param seen null if no event of this type matched
     * @param declaration null if no EventType resource declares this type
     */
    public record TypeSummary(
            String type, @Nullable Group seen, @Nullable EventTypeSpec declaration) {
        /** Returns the declared schema, or else the inferred one, or null if there is neither. */
        public @Nullable JsonNode schema() {
            if (declaration != null && declaration.payloadSchema() != null) {
                return declaration.payloadSchema();
            }
            return seen == null ? null : seen.schema();
        }
    }

    private static final int MAX_GROUPS = 1000;
    private static final int MAX_VALUE_LENGTH = 1000;
    private static final Duration MAX_COUNTING_TIME = Duration.ofSeconds(10);

    /** Returns a group for each value of the attribute, the largest group first. */
    public Result<Group> groups(SearchQuery query, String attribute) {
        Map<String, Group> groups = new HashMap<>();
        SearchCoverage coverage = finder.withTimeout(MAX_COUNTING_TIME)
                .search(query)
                .visit(finder.bus().clock().instant(), hit -> count(hit, attribute, groups));
        return new Result<>(
                groups.values().stream()
                        .sorted(Comparator.comparingLong(Group::count).reversed())
                        .toList(),
                coverage.end() != SearchCoverage.End.COMPLETE || groups.size() == MAX_GROUPS,
                coverage);
    }

    /** Returns the types that the namespace declares or that matching events have, sorted by name. */
    public Result<TypeSummary> types(SearchQuery query) {
        Result<Group> seen = groups(query, Event.TYPE);
        Map<String, TypeSummary> types = new TreeMap<>();
        seen.items().forEach(group -> types.put(group.value(), new TypeSummary(group.value(), group, null)));
        finder.bus()
                .catalog()
                .namespaces()
                .getOrDefault(finder.namespace(), NamespacePolicy.EMPTY)
                .contracts()
                .forEach((type, contract) -> {
                    TypeSummary undeclared = types.get(type);
                    types.put(
                            type,
                            new TypeSummary(type, undeclared == null ? null : undeclared.seen(), contract.spec()));
                });
        return new Result<>(List.copyOf(types.values()), seen.truncated(), seen.coverage());
    }

    private static void count(SearchHit hit, String attribute, Map<String, Group> groups) {
        Event event = hit.event();
        String value = event == null ? null : event.attribute(attribute);
        if (event == null || value == null || value.length() > MAX_VALUE_LENGTH) {
            return;
        }
        Group group = groups.get(value);
        if (group != null) {
            Instant lastStoredAt = hit.storedAt().isAfter(group.lastStoredAt()) ? hit.storedAt() : group.lastStoredAt();
            groups.put(value, new Group(value, group.count() + 1, lastStoredAt, group.schema()));
        } else if (groups.size() < MAX_GROUPS) {
            JsonNode data = attribute.equals(Event.TYPE) ? new EventTree(event).data() : null;
            groups.put(value, new Group(value, 1, hit.storedAt(), data == null ? null : SchemaInference.of(data)));
        }
    }
}
