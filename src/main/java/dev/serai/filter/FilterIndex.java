package dev.serai.filter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.event.Event;
import dev.serai.filter.Filter.Compare;
import dev.serai.filter.Filter.Operator;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the filters that an event matches, at a cost that follows the matches and not the number of filters. Immutable
 * and thread-safe.
 *
 * <p>Each filter is filed under its <em>anchors</em>: comparisons, members of the data or patterns, of which at least one
 * holds whenever the filter does. A look-up gathers the filters whose anchors hold, and evaluates only those. Where a
 * filter offers a choice, the anchor that the fewest filters share wins, so a thousand filters on one type and a tenant
 * each are filed by tenant. A filter with no anchor, such as a lone {@code not}, is evaluated for every event.
 *
 * <p>Counting satisfied conditions per filter would save the evaluation, but it touches every filter that shares any
 * condition with the event, which in that example is all of them.
 */
public final class FilterIndex<T> {
    /**
     * What a look-up found, each once and in no particular order.
     *
     * @param doubtful those among {@code all} whose filter failed or could not be hurried, and must be asked again
     */
    public record Matches<T>(List<T> all, List<T> doubtful) {
        public static <T> Matches<T> of(List<T> certain) {
            return new Matches<>(certain, List.of());
        }
    }

    private record Entry<T>(Filter filter, T value, boolean hasSeveralAnchors) {}

    private record Column(Operator operator, String attribute) {}

    /** An anchor in the data has every event parsed, which is worth about as much as evaluating this many filters. */
    private static final int PARSE_COST = 16;

    private final List<Table<T>> tables;
    private final Map<String, Map<JsonNode, List<Entry<T>>>> byMember = new HashMap<>();
    private final Map<EventPattern, List<Entry<T>>> byPattern = new HashMap<>();
    private final EventPattern.@Nullable Group patterns;
    private final List<Entry<T>> memberless = new ArrayList<>();
    private final List<Entry<T>> unanchored = new ArrayList<>();

    public FilterIndex(Collection<T> values, Function<T, Filter> filterOf) {
        Map<Filter, Long> uses = values.stream()
                .map(filterOf)
                .flatMap(FilterIndex::leaves)
                .collect(Collectors.groupingBy(leaf -> leaf, Collectors.counting()));
        Map<Column, Table<T>> byColumn = new LinkedHashMap<>();
        for (T value : values) {
            Filter filter = filterOf.apply(value);
            Set<Filter> anchors = anchors(filter, uses);
            if (anchors == null) {
                unanchored.add(new Entry<>(filter, value, false));
                continue;
            }
            Entry<T> entry = new Entry<>(filter, value, anchors.size() > 1);
            for (Filter anchor : anchors) {
                if (anchor instanceof Compare compare) {
                    byColumn.computeIfAbsent(new Column(compare.operator(), compare.attribute()), Table::new)
                            .add(compare.value(), entry);
                } else if (anchor instanceof Filter.Member member) {
                    file(byMember.computeIfAbsent(member.name(), unused -> new HashMap<>()), member.value(), entry);
                } else if (anchor instanceof Filter.Memberless) {
                    memberless.add(entry);
                } else {
                    file(byPattern, (EventPattern) anchor, entry);
                }
            }
        }
        tables = List.copyOf(byColumn.values());
        List<EventPattern> all = uses.keySet().stream()
                .filter(EventPattern.class::isInstance)
                .map(EventPattern.class::cast)
                .toList();
        patterns = all.isEmpty() ? null : new EventPattern.Group(all);
    }

    public Matches<T> match(Event event) {
        Trial trial = new Trial(event, true, patterns);
        Lookup<T> lookup = new Lookup<>(trial);
        lookup.evaluate(unanchored);
        for (Table<T> table : tables) {
            table.find(lookup);
        }
        JsonNode data = byMember.isEmpty() ? null : trial.tree().data();
        if (data != null) {
            lookup.evaluate(data.isObject() ? null : memberless);
            for (Map.Entry<String, JsonNode> member : data.properties()) {
                Map<JsonNode, List<Entry<T>>> byValue = byMember.get(member.getKey());
                lookup.evaluate(byValue == null ? null : byValue.get(member.getValue()));
            }
        }
        if (!byPattern.isEmpty()) {
            requireNonNull(trial.matchedPatterns()).forEach(pattern -> lookup.evaluate(byPattern.get(pattern)));
        }
        return new Matches<>(lookup.matches, requireNonNullElse(lookup.doubtful, List.of()));
    }

    private static <K, V> void file(Map<K, List<V>> table, K key, V entry) {
        table.computeIfAbsent(key, unused -> new ArrayList<>(1)).add(entry);
    }

    private static Stream<Filter> leaves(Filter filter) {
        if (filter instanceof Filter.All all) {
            return all.conditions().stream().flatMap(FilterIndex::leaves);
        }
        if (filter instanceof Filter.Any any) {
            return any.conditions().stream().flatMap(FilterIndex::leaves);
        }
        if (filter instanceof Filter.Not not) {
            return leaves(not.condition());
        }
        return filter instanceof Filter.Opaque opaque ? leaves(opaque.implied()) : Stream.of(filter);
    }

    /** Null where the filter can hold without any anchor holding. */
    private static @Nullable Set<Filter> anchors(Filter filter, Map<Filter, Long> uses) {
        if (filter instanceof Compare
                || filter instanceof Filter.Member
                || filter instanceof Filter.Memberless
                || filter instanceof EventPattern) {
            return Set.of(filter);
        }
        if (filter instanceof Filter.Opaque opaque) {
            return anchors(opaque.implied(), uses);
        }
        if (filter instanceof Filter.All all) {
            return all.conditions().stream()
                    .map(condition -> anchors(condition, uses))
                    .filter(Objects::nonNull)
                    .min(Comparator.comparingLong(choice -> choice.stream()
                            // Many filters share it, but hardly an event has it.
                            .filter(anchor -> !(anchor instanceof Filter.Memberless))
                            .mapToLong(anchor -> uses.getOrDefault(anchor, 0L) + (long) anchor.cost() * PARSE_COST)
                            .sum()))
                    .orElse(null);
        }
        if (filter instanceof Filter.Any any) {
            Set<Filter> union = new HashSet<>();
            for (Filter condition : any.conditions()) {
                Set<Filter> anchors = anchors(condition, uses);
                if (anchors == null) {
                    return null;
                }
                union.addAll(anchors);
            }
            return union;
        }
        return null;
    }

    /** The anchors with one operator on one attribute. Prefixes and suffixes cost a probe for each length in use. */
    private static final class Table<T> {
        private final Column column;
        private final Map<String, List<Entry<T>>> entries = new HashMap<>();
        private final BitSet lengths = new BitSet();

        Table(Column column) {
            this.column = column;
        }

        void add(String value, Entry<T> entry) {
            file(entries, value, entry);
            lengths.set(value.length());
        }

        void find(Lookup<T> lookup) {
            String actual = lookup.trial.event.attribute(column.attribute());
            if (actual == null) {
                return;
            }
            if (column.operator() == Operator.EXACT) {
                lookup.evaluate(entries.get(actual));
                return;
            }
            boolean prefix = column.operator() == Operator.PREFIX;
            for (int n = lengths.nextSetBit(0); n >= 0 && n <= actual.length(); n = lengths.nextSetBit(n + 1)) {
                lookup.evaluate(entries.get(prefix ? actual.substring(0, n) : actual.substring(actual.length() - n)));
            }
        }
    }

    private static final class Lookup<T> {
        private final Trial trial;
        private final List<T> matches = new ArrayList<>(2);
        private @Nullable List<T> doubtful;
        private @Nullable Set<Entry<T>> tried;

        Lookup(Trial trial) {
            this.trial = trial;
        }

        void evaluate(@Nullable List<Entry<T>> candidates) {
            for (int i = 0; candidates != null && i < candidates.size(); i++) {
                Entry<T> entry = candidates.get(i);
                try {
                    if ((!entry.hasSeveralAnchors() || isFirstTry(entry))
                            && entry.filter().matches(trial)) {
                        matches.add(entry.value());
                    }
                } catch (FilterException e) {
                    doubtful = requireNonNullElseGet(doubtful, ArrayList::new);
                    doubtful.add(entry.value());
                    matches.add(entry.value());
                }
            }
        }

        private boolean isFirstTry(Entry<T> entry) {
            if (tried == null) {
                tried = Collections.newSetFromMap(new IdentityHashMap<>(4));
            }
            return tried.add(entry);
        }
    }
}
