package dev.serai.admin;

import dev.serai.config.compile.FilterCompiler;
import dev.serai.config.model.ScalarParser;
import dev.serai.config.model.TimeParser;
import dev.serai.filter.Cesql;
import dev.serai.filter.Conditions;
import dev.serai.filter.Filter;
import dev.serai.search.Condition;
import dev.serai.search.SearchCursor;
import dev.serai.search.SearchQuery;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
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

    private static final Duration DEFAULT_LOOK_BACK = Duration.ofMinutes(15);

    private SearchQueryParser() {}

    /**
     * Reads the parameters of {@link #conditions}, and {@code since}, {@code until}, {@code zone}, {@code wait}, {@code pick}, {@code limit}
     * and {@code cursor}. {@code parameters} returns null for a parameter that was not given.
     *
     * @throws IllegalArgumentException with a message that names the invalid parameter
     */
    public static SearchQuery parse(Function<String, @Nullable String> parameters, Instant now) {
        return parse(conditions(parameters), parameters, now);
    }

    /** Does what {@link #parse(Function, Instant)} does, with conditions that are already parsed. */
    public static SearchQuery parse(
            List<Condition> conditions, Function<String, @Nullable String> parameters, Instant now) {
        Function<String, Optional<String>> given = name -> Optional.ofNullable(parameters.apply(name));
        String pick = given.apply("pick").orElse("all");
        String limit = given.apply("limit").orElse("100");
        if (!pick.matches("(?i)first|latest|all|one")) {
            throw new IllegalArgumentException("pick must be first, latest, all or one");
        }
        if (!limit.matches("[1-9]\\d{0,3}") || Integer.parseInt(limit) > SearchQuery.MAX_HITS) {
            throw new IllegalArgumentException("limit must be from 1 to " + SearchQuery.MAX_HITS);
        }
        SearchCursor cursor = given.apply("cursor")
                .map(text -> SearchCursor.parse(text, conditions))
                .orElse(null);
        if (cursor != null && !pick.equalsIgnoreCase("all")) {
            throw new IllegalArgumentException("with a cursor, pick must be all");
        }
        return new SearchQuery(
                conditions,
                cursor == null ? range(given, now) : cursor.range(),
                given.apply("wait")
                        .filter(wait -> cursor == null)
                        .map(SearchQueryParser::waitTime)
                        .orElse(Duration.ZERO),
                SearchQuery.Pick.valueOf(pick.toUpperCase(Locale.ROOT)),
                Integer.parseInt(limit),
                cursor);
    }

    /** Throws an {@link IllegalArgumentException} if both times are given and no time lies between them. */
    static void checkOrder(@Nullable Instant since, @Nullable Instant until) {
        if (since != null && until != null && !since.isBefore(until)) {
            throw new IllegalArgumentException("since must be before until, and " + since + " is not before " + until);
        }
    }

    /** Logs keep times in milliseconds, so the range is rounded outwards. A look-up of one id that names no time widens its range. */
    private static SearchQuery.TimeRange range(Function<String, Optional<String>> given, Instant now) {
        TimeParser times = TimeParser.of(now, given.apply("zone").orElse(null));
        Optional<Instant> since = given.apply("since").map(text -> times.parse("since", text));
        Optional<Instant> until = given.apply("until").map(text -> times.parse("until", text));
        checkOrder(since.orElse(null), until.orElse(null));
        return new SearchQuery.TimeRange(
                since.orElse(until.orElse(now).minus(DEFAULT_LOOK_BACK)).truncatedTo(ChronoUnit.MILLIS),
                until.map(time -> time.plusNanos(999_999).truncatedTo(ChronoUnit.MILLIS))
                        .orElse(null),
                since.isEmpty()
                        && until.isEmpty()
                        && given.apply("id").filter(id -> !id.endsWith("*")).isPresent());
    }

    /** Reads the keys of {@link #ATTRIBUTES}, and {@code sql}, {@code jq}, {@code filter}, {@code text}, {@code key} and {@code header}. */
    public static List<Condition> conditions(Function<String, @Nullable String> parameters) {
        Function<String, Optional<String>> given = name -> Optional.ofNullable(parameters.apply(name));
        List<Filter> filters = new ArrayList<>();
        ATTRIBUTES.forEach((parameter, attribute) ->
                given.apply(parameter).ifPresent(pattern -> filters.add(Filter.patterns(attribute, List.of(pattern)))));
        given.apply("sql").ifPresent(sql -> filters.add(new Cesql(sql).filter()));
        given.apply("jq").ifPresent(jq -> filters.add(Conditions.expression(jq)));
        given.apply("filter").ifPresent(yaml -> filters.add(FilterCompiler.parse(yaml)));

        List<Condition> conditions = new ArrayList<>();
        filters.forEach(filter -> conditions.add(Condition.of(filter)));
        given.apply("text").map(Condition::text).ifPresent(conditions::add);
        given.apply("key").map(Condition::key).ifPresent(conditions::add);
        given.apply("header").map(SearchQueryParser::header).ifPresent(conditions::add);
        return conditions;
    }

    private static Condition header(String text) {
        String[] nameAndValue = text.split("=", 2);
        if (nameAndValue.length < 2) {
            throw new IllegalArgumentException("header must be NAME=VALUE");
        }
        return Condition.header(nameAndValue[0], nameAndValue[1]);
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
