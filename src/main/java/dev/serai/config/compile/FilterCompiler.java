package dev.serai.config.compile;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.config.model.MatchSpec;
import dev.serai.config.model.Resource;
import dev.serai.config.model.ResourceOrigin;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.config.model.SubscriptionSpec.FilterSpec;
import dev.serai.config.parse.MatchSpecReader;
import dev.serai.event.AttributeValidator;
import dev.serai.event.Event;
import dev.serai.filter.Cesql;
import dev.serai.filter.Conditions;
import dev.serai.filter.EventPattern;
import dev.serai.filter.Filter;
import dev.serai.filter.Filter.Operator;
import dev.serai.filter.Jq;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Compiles filters. An invalid filter is an error, and never becomes a filter that matches everything or nothing. */
public final class FilterCompiler {
    private FilterCompiler() {}

    /** Compiles the YAML or JSON of a {@link MatchSpec}. Throws an {@link IllegalArgumentException} that says what is wrong. */
    public static Filter parse(String text) {
        return MatchSpecReader.read(text, (spec, origin) -> compile(spec, true, origin));
    }

    static Filter compile(Resource<SubscriptionSpec> resource) {
        return compile(matchSpec(resource.spec()), !resource.cloudStreams(), resource.source());
    }

    static String definition(Resource<SubscriptionSpec> resource) {
        return FilterDefinitions.write(matchSpec(resource.spec()), !resource.cloudStreams());
    }

    private static MatchSpec matchSpec(SubscriptionSpec spec) {
        return new MatchSpec(spec.types(), spec.partition(), spec.filter(), spec.filters());
    }

    static Filter compile(MatchSpec spec, boolean wholeValues, ResourceOrigin origin) {
        List<Filter> conditions = new ArrayList<>();
        if (spec.types() != null) {
            conditions.add(types(spec.types(), origin));
        }
        if (spec.partition() != null) {
            conditions.add(partition(spec.partition()));
        }
        if (spec.filter() != null) {
            conditions.addAll(filter(spec.filter(), wholeValues, origin));
        }
        conditions.addAll(compileEach(spec.filters(), "spec.filters", origin));
        return new Filter.All(conditions);
    }

    static Filter types(List<String> patterns, ResourceOrigin origin) {
        return patterns(Event.TYPE, patterns, "spec.types", origin);
    }

    static Filter patterns(String attribute, List<String> patterns, String field, ResourceOrigin origin) {
        if (patterns.isEmpty()) {
            origin.error(
                    field,
                    "is empty, so no event would match; list a " + attribute + ", or remove the field to take all");
        }
        for (int i = 0; i < patterns.size(); i++) {
            String pattern = patterns.get(i);
            if (pattern.isBlank() || pattern.substring(0, pattern.length() - 1).contains("*")) {
                origin.error(
                        field + "[" + i + "]",
                        "must be a " + attribute + ", or the start of one followed by a single *");
            }
        }
        return Filter.patterns(attribute, patterns);
    }

    private static Filter partition(SubscriptionSpec.PartitionSpec spec) {
        String attribute = switch (spec.type()) {
            case BY_SOURCE -> "source";
            case BY_TYPE -> Event.TYPE;
            case BY_SUBJECT -> "subject";
            case BY_CORRELATION_ID -> "correlationid";
            case BY_CAUSATION_ID -> "causationid";
        };
        return new Filter.Compare(Operator.EXACT, attribute, spec.id());
    }

    private static List<Filter> filter(SubscriptionSpec.EventFilter spec, boolean wholeValues, ResourceOrigin origin) {
        boolean byAttributes = spec.type() == SubscriptionSpec.EventFilter.Type.ATTRIBUTES;
        String field = byAttributes ? "spec.filter.attributes" : "spec.filter.expression";
        String expression = spec.expression();
        List<Filter> conditions = new ArrayList<>();
        if (byAttributes && spec.attributes() != null && !spec.attributes().isEmpty()) {
            spec.attributes().forEach((writtenName, given) -> {
                String name = FieldParser.attributeName(writtenName, field + "." + writtenName, origin);
                String value = requireNonNullElse(given, "");
                origin.check(
                                field + "." + writtenName,
                                () -> value.isBlank()
                                        ? new Filter.Compare(Operator.PREFIX, name, "")
                                        : Jq.isMarked(value)
                                                ? Conditions.expression(name, value)
                                                : Conditions.regex(name, value, wholeValues))
                        .ifPresent(conditions::add);
            });
        } else if (!byAttributes && expression != null) {
            origin.check(field, () -> Conditions.expression(expression)).ifPresent(conditions::add);
        } else {
            origin.error(field, "missing; a filter of this type needs it");
        }
        return conditions;
    }

    private static Filter payload(JsonNode members) {
        if (!members.isObject() || members.isEmpty()) {
            throw new IllegalArgumentException("needs a key and a value, such as {currency: EUR}");
        }
        return new Filter.All(members.propertyStream()
                .<Filter>map(member -> new Filter.Member(member.getKey(), member.getValue()))
                .toList());
    }

    private static List<Filter> compileEach(List<FilterSpec> specs, String path, ResourceOrigin origin) {
        return IntStream.range(0, specs.size())
                .mapToObj(i -> compile(specs.get(i), path + "[" + i + "]", origin))
                .toList();
    }

    private static Filter compile(FilterSpec spec, String path, ResourceOrigin origin) {
        List<Filter> dialects = new ArrayList<>();
        if (spec.exact() != null) {
            dialects.add(compare(Operator.EXACT, spec.exact(), path + ".exact", origin));
        }
        if (spec.prefix() != null) {
            dialects.add(compare(Operator.PREFIX, spec.prefix(), path + ".prefix", origin));
        }
        if (spec.suffix() != null) {
            dialects.add(compare(Operator.SUFFIX, spec.suffix(), path + ".suffix", origin));
        }
        if (spec.all() != null) {
            dialects.add(new Filter.All(compileOperands(spec.all(), path + ".all", origin)));
        }
        if (spec.any() != null) {
            dialects.add(new Filter.Any(compileOperands(spec.any(), path + ".any", origin)));
        }
        if (spec.not() != null) {
            dialects.add(new Filter.Not(compile(spec.not(), path + ".not", origin)));
        }
        BiConsumer<String, Supplier<Filter>> addChecked = (name, compiler) ->
                dialects.add(origin.check(path + "." + name, compiler).orElse(Filter.All.ALWAYS));
        Optional.ofNullable(spec.sql()).ifPresent(sql -> addChecked.accept("sql", () -> new Cesql(sql).filter()));
        Optional.ofNullable(spec.payload()).ifPresent(members -> addChecked.accept("payload", () -> payload(members)));
        Optional.ofNullable(spec.pattern())
                .ifPresent(pattern -> addChecked.accept("pattern", () -> new EventPattern(pattern)));
        if (dialects.size() != 1) {
            origin.error(path, "must have exactly one dialect; give each condition a list item of its own");
        }
        return dialects.size() == 1 ? dialects.get(0) : new Filter.All(dialects);
    }

    private static List<Filter> compileOperands(List<FilterSpec> specs, String path, ResourceOrigin origin) {
        if (specs.isEmpty()) {
            origin.error(path, "needs at least one filter");
        }
        return compileEach(specs, path, origin);
    }

    private static Filter compare(Operator operator, Map<String, String> values, String path, ResourceOrigin origin) {
        if (values.isEmpty()) {
            origin.error(path, "needs an attribute and a value, such as {subject: eu-1}");
        }
        List<Filter> conditions = new ArrayList<>();
        values.forEach((writtenName, value) -> {
            String attribute = writtenName.toLowerCase(Locale.ROOT);
            if (!AttributeValidator.isAttributeName(attribute) || attribute.equals("data")) {
                origin.error(
                        path + "." + writtenName,
                        "is not an attribute, whose names have only letters and digits; "
                                + "this dialect does not look into data");
            } else if (value.isEmpty()) {
                origin.error(path + "." + writtenName, "must not be empty");
            }
            conditions.add(new Filter.Compare(operator, attribute, value));
        });
        return conditions.size() == 1 ? conditions.get(0) : new Filter.All(List.copyOf(conditions));
    }
}
