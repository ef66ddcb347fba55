package dev.serai.catalog;

import dev.serai.event.Event;
import dev.serai.event.WellFormed;
import dev.serai.filter.Filter;
import dev.serai.filter.Filter.Operator;
import dev.serai.resource.Source;
import dev.serai.resource.SubscriptionSpec;
import dev.serai.resource.SubscriptionSpec.FilterSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Checks filters. One that is wrong is an error, never a filter that matches everything or nothing. */
final class Filters {
    private Filters() {}

    static Filter compile(SubscriptionSpec spec, Source source) {
        List<Filter> conditions = new ArrayList<>();
        if (spec.types() != null) {
            conditions.add(types(spec.types(), source));
        }
        conditions.addAll(each(spec.filters(), "spec.filters", source));
        return new Filter.All(List.copyOf(conditions));
    }

    static Filter types(List<String> patterns, Source source) {
        return patterns(Event.TYPE, patterns, "spec.types", source);
    }

    static Filter patterns(String attribute, List<String> patterns, String field, Source source) {
        if (patterns.isEmpty()) {
            source.error(
                    field,
                    "is empty, so no event would match; list a " + attribute + ", or remove the field to take all");
        }
        for (int i = 0; i < patterns.size(); i++) {
            String pattern = patterns.get(i);
            if (pattern.isBlank() || pattern.substring(0, pattern.length() - 1).contains("*")) {
                source.error(
                        field + "[" + i + "]",
                        "must be a " + attribute + ", or the start of one followed by a single *");
            }
        }
        return Filter.patterns(attribute, patterns);
    }

    private static List<Filter> each(List<FilterSpec> specs, String path, Source source) {
        return IntStream.range(0, specs.size())
                .mapToObj(i -> compile(specs.get(i), path + "[" + i + "]", source))
                .toList();
    }

    private static Filter compile(FilterSpec spec, String path, Source source) {
        List<Filter> dialects = new ArrayList<>();
        if (spec.exact() != null) {
            dialects.add(compare(Operator.EXACT, spec.exact(), path + ".exact", source));
        }
        if (spec.prefix() != null) {
            dialects.add(compare(Operator.PREFIX, spec.prefix(), path + ".prefix", source));
        }
        if (spec.suffix() != null) {
            dialects.add(compare(Operator.SUFFIX, spec.suffix(), path + ".suffix", source));
        }
        if (spec.all() != null) {
            dialects.add(new Filter.All(nested(spec.all(), path + ".all", source)));
        }
        if (spec.any() != null) {
            dialects.add(new Filter.Any(nested(spec.any(), path + ".any", source)));
        }
        if (spec.not() != null) {
            dialects.add(new Filter.Not(compile(spec.not(), path + ".not", source)));
        }
        if (dialects.size() != 1) {
            source.error(path, "must have exactly one dialect; give each condition a list item of its own");
        }
        return dialects.size() == 1 ? dialects.get(0) : new Filter.All(dialects);
    }

    private static List<Filter> nested(List<FilterSpec> specs, String path, Source source) {
        if (specs.isEmpty()) {
            source.error(path, "needs at least one filter");
        }
        return each(specs, path, source);
    }

    private static Filter compare(Operator operator, Map<String, String> values, String path, Source source) {
        if (values.isEmpty()) {
            source.error(path, "needs an attribute and a value, such as {subject: eu-1}");
        }
        List<Filter> conditions = new ArrayList<>();
        values.forEach((typed, value) -> {
            String attribute = typed.toLowerCase(Locale.ROOT);
            if (!WellFormed.isAttributeName(attribute) || attribute.equals("data")) {
                source.error(
                        path + "." + typed,
                        "is not an attribute, whose names have only letters and digits; "
                                + "this dialect does not look into data");
            } else if (value.isEmpty()) {
                source.error(path + "." + typed, "must not be empty");
            }
            conditions.add(new Filter.Compare(operator, attribute, value));
        });
        return conditions.size() == 1 ? conditions.get(0) : new Filter.All(List.copyOf(conditions));
    }
}
