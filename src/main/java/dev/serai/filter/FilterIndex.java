package dev.serai.filter;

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
import org.jspecify.annotations.Nullable;

/**
 * Finds the filters that an event matches, at a cost that follows the matches and not the number of filters.
 * Immutable and thread-safe.
 *
 * <p>Each filter is filed under its <em>anchors</em>: comparisons of which at least one holds whenever the filter does.
 * A look-up gathers the filters whose anchors hold, and evaluates only those. Where a filter offers a choice, the anchor
 * that the fewest filters share wins, so a thousand filters on one type and a tenant each are filed by tenant. A filter
 * with no anchor, such as a lone {@code not}, is evaluated for every event.
 *
 * <p>Counting satisfied conditions per filter would save the evaluation, but it touches every filter that shares any
 * condition with the event, which in that example is all of them.
 */
public final class FilterIndex<T> {
    private record Entry<T>(Filter filter, T value, boolean hasSeveralAnchors) {}

    private record Column(Operator operator, String attribute) {}

    private final List<Table<T>> tables;
    private final List<Entry<T>> unanchored = new ArrayList<>();

    public FilterIndex(Collection<T> values, Function<T, Filter> filterOf) {
        Map<Compare, Integer> uses = new HashMap<>();
        values.forEach(value -> count(filterOf.apply(value), uses));
        Map<Column, Table<T>> byColumn = new LinkedHashMap<>();
        for (T value : values) {
            Filter filter = filterOf.apply(value);
            Set<Compare> anchors = anchors(filter, uses);
            if (anchors == null) {
                unanchored.add(new Entry<>(filter, value, false));
                continue;
            }
            Entry<T> entry = new Entry<>(filter, value, anchors.size() > 1);
            for (Compare anchor : anchors) {
                byColumn.computeIfAbsent(new Column(anchor.operator(), anchor.attribute()), Table::new)
                        .add(anchor.value(), entry);
            }
        }
        tables = List.copyOf(byColumn.values());
    }

    /** The values whose filters match, each once and in no particular order. */
    public List<T> match(Event event) {
        Lookup<T> lookup = new Lookup<>(event);
        lookup.evaluate(unanchored);
        for (Table<T> table : tables) {
            table.find(lookup);
        }
        return lookup.matches;
    }

    private static void count(Filter filter, Map<Compare, Integer> uses) {
        if (filter instanceof Compare compare) {
            uses.merge(compare, 1, Integer::sum);
        } else if (filter instanceof Filter.All all) {
            all.conditions().forEach(condition -> count(condition, uses));
        } else if (filter instanceof Filter.Any any) {
            any.conditions().forEach(condition -> count(condition, uses));
        }
    }

    /** Null where the filter can hold without any comparison holding. */
    private static @Nullable Set<Compare> anchors(Filter filter, Map<Compare, Integer> uses) {
        if (filter instanceof Compare compare) {
            return Set.of(compare);
        }
        if (filter instanceof Filter.All all) {
            return all.conditions().stream()
                    .map(condition -> anchors(condition, uses))
                    .filter(Objects::nonNull)
                    .min(Comparator.comparingLong(choice -> choice.stream()
                            .mapToLong(anchor -> uses.getOrDefault(anchor, 0))
                            .sum()))
                    .orElse(null);
        }
        if (filter instanceof Filter.Any any) {
            Set<Compare> union = new HashSet<>();
            for (Filter condition : any.conditions()) {
                Set<Compare> anchors = anchors(condition, uses);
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
            entries.computeIfAbsent(value, unused -> new ArrayList<>()).add(entry);
            lengths.set(value.length());
        }

        void find(Lookup<T> lookup) {
            String actual = lookup.event.attribute(column.attribute());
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
        private final Event event;
        private final List<T> matches = new ArrayList<>(2);
        private @Nullable Set<Entry<T>> tried;

        Lookup(Event event) {
            this.event = event;
        }

        void evaluate(@Nullable List<Entry<T>> candidates) {
            for (int i = 0; candidates != null && i < candidates.size(); i++) {
                Entry<T> entry = candidates.get(i);
                if ((!entry.hasSeveralAnchors() || isFirstTry(entry))
                        && entry.filter().matches(event)) {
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
