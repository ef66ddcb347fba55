package dev.serai.admin;

import dev.serai.config.compile.FilterCompiler;
import dev.serai.config.model.ScalarParser;
import dev.serai.config.model.TimeParser;
import dev.serai.filter.Cesql;
import dev.serai.filter.Conditions;
import dev.serai.filter.Filter;
import dev.serai.search.SearchQuery;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds a {@link SearchQuery} from named text parameters, as the API, the command line and the Java API supply them. */
public final class SearchQueryParser {
    /** The parameters that match one attribute, each with the name of that attribute. */
    public static final Map<String, String> ATTRIBUTES = attributes();

    private SearchQueryParser() {}

    /**
     * Reads the keys of {@link #ATTRIBUTES}, and {@code sql}, {@code jq}, {@code filter}, {@code key}, {@code header}, {@code since}, {@code zone},
     * {@code wait}, {@code pick} and {@code limit}. {@code parameters} returns null for a parameter that was not given.
     *
     * @throws IllegalArgumentException with a message that names the invalid parameter
     */
    public static SearchQuery parse(Function<String, @Nullable String> parameters, Instant now) {
        Function<String, Optional<String>> given = name -> Optional.ofNullable(parameters.apply(name));
        List<SearchQuery.Condition> conditions = conditions(given);
        String pick = given.apply("pick").orElse("all");
        String limit = given.apply("limit").orElse("100");
        if (!pick.matches("(?i)first|latest|all|one")) {
            throw new IllegalArgumentException("pick must be first, latest, all or one");
        }
        if (!limit.matches("[1-9]\\d{0,3}") || Integer.parseInt(limit) > SearchQuery.MAX_HITS) {
            throw new IllegalArgumentException("limit must be from 1 to " + SearchQuery.MAX_HITS);
        }
        TimeParser times = TimeParser.of(now, parameters.apply("zone"));
        return new SearchQuery(
                conditions,
                times.parse("since", given.apply("since").orElse("15m")),
                given.apply("wait").map(SearchQueryParser::waitTime).orElse(Duration.ZERO),
                SearchQuery.Pick.valueOf(pick.toUpperCase(Locale.ROOT)),
                Integer.parseInt(limit));
    }

    private static List<SearchQuery.Condition> conditions(Function<String, Optional<String>> given) {
        List<Filter> filters = new ArrayList<>();
        ATTRIBUTES.forEach((parameter, attribute) ->
                given.apply(parameter).ifPresent(pattern -> filters.add(Filter.patterns(attribute, List.of(pattern)))));
        given.apply("sql").ifPresent(sql -> filters.add(new Cesql(sql).filter()));
        given.apply("jq").ifPresent(jq -> filters.add(Conditions.expression(jq)));
        given.apply("filter").ifPresent(yaml -> filters.add(FilterCompiler.parse(yaml)));

        List<SearchQuery.Condition> conditions = new ArrayList<>();
        filters.forEach(filter -> conditions.add(SearchQuery.Condition.of(filter)));
        given.apply("key").map(SearchQuery.Condition::key).ifPresent(conditions::add);
        given.apply("header").map(SearchQueryParser::header).ifPresent(conditions::add);
        return conditions;
    }

    private static SearchQuery.Condition header(String text) {
        String[] nameAndValue = text.split("=", 2);
        if (nameAndValue.length < 2) {
            throw new IllegalArgumentException("header must be NAME=VALUE");
        }
        return SearchQuery.Condition.header(nameAndValue[0], nameAndValue[1]);
    }

    private static Duration waitTime(String text) {
        try {
            return ScalarParser.duration(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("wait must be " + e.getMessage(), e);
        }
    }

    private static Map<String, String> attributes() {
        Map<String, String> attributes = new LinkedHashMap<>();
        List.of("type", "source", "subject", "id").forEach(name -> attributes.put(name, name));
        attributes.put("correlation", "correlationid");
        attributes.put("causation", "causationid");
        return Collections.unmodifiableMap(attributes);
    }
}
