package dev.serai;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.admin.DirectSearch;
import dev.serai.admin.EventFinder;
import dev.serai.admin.SearchQueryParser;
import dev.serai.config.model.EndpointUri;
import dev.serai.json.SafeText;
import dev.serai.search.Condition;
import dev.serai.search.LogSearch;
import dev.serai.search.SearchCursor;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import dev.serai.search.SearchWording;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A search of the recent records of an engine. The search seeks by time, joins no consumer group and commits nothing. A method that
 * narrows the search returns a copy, and a record must meet all conditions. The methods that run the search throw a
 * {@link SeraiException} if the engine cannot be read. {@link #first}, {@link #latest} and {@link #all} also throw one if nothing matches
 * and a condition has failed on a record, because it is then unknown whether there is a match.
 */
public final class EventSearch {
    /** Opens a search on the engines of a bus or at one address, and passes it to {@code action}. */
    interface Runner {
        SearchResult run(SearchQuery query, Function<LogSearch, SearchResult> action);
    }

    private final Function<Map<String, String>, Runner> runnerForOptions;
    private final Codecs codecs;
    private final Map<String, String> options;
    private final List<Condition> conditions;

    private EventSearch(
            Function<Map<String, String>, Runner> runnerForOptions,
            Codecs codecs,
            Map<String, String> options,
            List<Condition> conditions) {
        this.runnerForOptions = runnerForOptions;
        this.codecs = codecs;
        this.options = options;
        this.conditions = conditions;
    }

    static EventSearch through(Codecs codecs, Runner bus) {
        return new EventSearch(options -> bus, codecs, Map.of(), List.of());
    }

    static EventSearch direct(String engine) {
        return new EventSearch(
                options -> new DirectSearch(new EndpointUri(engine), options.get("stream"), Path.of("data"))::run,
                Codecs.USUAL,
                Map.of(),
                List.of());
    }

    /** Sets how far back the search looks. The default is 15 minutes. */
    public EventSearch since(Duration lookBack) {
        return option("since", lookBack);
    }

    public EventSearch since(Instant time) {
        return option("since", time);
    }

    /** Sets the start as {@code serai find --since} does, such as {@code 10 minutes}. A clock time without a zone is in this JVM's zone. */
    public EventSearch since(String time) {
        return option("since", time);
    }

    /** Sets the first time after the range. Without {@code since}, the range begins 15 minutes earlier. */
    public EventSearch until(Instant time) {
        return option("until", time);
    }

    /** Sets the first time after the range, in the forms that {@link #since(String)} takes. */
    public EventSearch until(String time) {
        return option("until", time);
    }

    /** Sets how long the search waits for a new event if nothing matches. By default it does not wait. */
    public EventSearch waiting(Duration timeout) {
        return option("wait", timeout.isZero() ? null : timeout);
    }

    /** Names the stream, for a search of an address on NATS or Redis. */
    public EventSearch stream(String name) {
        return option("stream", name);
    }

    /** Requires this type. A trailing {@code *} makes a prefix, as it does in {@link #source}, {@link #subject} and {@link #id}. */
    public EventSearch type(String type) {
        return where("type", type);
    }

    public EventSearch source(String source) {
        return where("source", source);
    }

    public EventSearch subject(String subject) {
        return where("subject", subject);
    }

    public EventSearch id(String id) {
        return where("id", id).option("id", id);
    }

    /** Requires this record key. A {@code *} at either end stands for any text. */
    public EventSearch key(String key) {
        return where("key", key);
    }

    /** Requires this record header. A {@code *} at either end of the value stands for any text. */
    public EventSearch header(String name, String value) {
        return where("header", name + "=" + value);
    }

    /** Requires a CloudEvents SQL condition to hold. */
    public EventSearch sql(String condition) {
        return where("sql", condition);
    }

    /** Requires this text, in any case, in the event's data or in the value of a record that is not an event. */
    public EventSearch text(String text) {
        return where("text", text);
    }

    /** Requires a jq condition to hold for the event in its structured form. The content of any other record is under {@code .data}. */
    public EventSearch jq(String condition) {
        return where("jq", condition);
    }

    /** Requires a match with the {@code types}, {@code partition}, {@code filter} and {@code filters} of a subscription, in YAML or JSON. */
    public EventSearch filter(String yaml) {
        return where("filter", yaml);
    }

    public Optional<Match> first() {
        return certainMatches(run(SearchQuery.Pick.FIRST, 1)).stream().findFirst();
    }

    public Optional<Match> latest() {
        return certainMatches(run(SearchQuery.Pick.LATEST, 1)).stream().findFirst();
    }

    /** Returns the newest matches, the oldest of them first. The limit may be at most 1,000, and the result is cut off at 4 MiB. */
    public List<Match> all(int limit) {
        return certainMatches(run(SearchQuery.Pick.ALL, limit));
    }

    /** Returns a page of at most {@code limit} matches: the newest if the cursor is null, and otherwise those before the cursor's page. */
    public MatchPage page(int limit, @Nullable String cursor) {
        SearchResult result = option("cursor", cursor).run(SearchQuery.Pick.ALL, limit);
        SearchCursor next = result.next();
        return new MatchPage(
                matches(result),
                next == null ? null : next.encode(),
                result.coverage().failures().describe("record"),
                SearchWording.describe(result.coverage()));
    }

    /** Returns the first match, or throws a {@link NoSuchElementException} that says how many records were read and which came nearest. */
    public Match requireFirst() {
        return firstOrThrow(run(SearchQuery.Pick.FIRST, 1));
    }

    /** Returns the newest match, or throws as {@link #requireFirst} does. */
    public Match requireLatest() {
        return firstOrThrow(run(SearchQuery.Pick.LATEST, 1));
    }

    /** Returns the only match. Throws as {@link #requireFirst} does if there is none, and also if there is a second. */
    public Match requireOne() {
        SearchResult result = run(SearchQuery.Pick.ONE, 1);
        if (result.hits().size() > 1) {
            throw new NoSuchElementException(EventFinder.describeAmbiguity(result));
        }
        return firstOrThrow(result);
    }

    /** Returns the conditions in words. */
    @Override
    public String toString() {
        return conditions.isEmpty()
                ? "any record"
                : conditions.stream().map(Condition::description).collect(Collectors.joining(" and "));
    }

    private Match firstOrThrow(SearchResult result) {
        if (!result.hits().isEmpty()) {
            return matches(result).get(0);
        }
        String failures = result.coverage().failures().describe("record");
        throw new NoSuchElementException("no match for " + this + " among the "
                + result.coverage().recordsRead() + " records read"
                + (failures == null ? "" : "\n  " + failures) + "\n  " + SearchWording.describe(result.coverage())
                + result.nearMisses().stream()
                        .map(miss -> "\n  near: " + miss.hit().origin()
                                + (miss.hit().event() == null
                                        ? ""
                                        : " " + SafeText.of(miss.hit().event().toString(), 300))
                                + ", where this does not hold: " + String.join(", ", miss.unmetConditions()))
                        .collect(Collectors.joining()));
    }

    private SearchResult run(SearchQuery.Pick pick, int limit) {
        return SeraiException.from(() -> {
            Instant now = Instant.now();
            EventSearch complete = option("limit", limit).option("pick", pick).option("zone", ZoneId.systemDefault());
            return runnerForOptions
                    .apply(options)
                    .run(SearchQueryParser.parse(conditions, complete.options::get, now), search -> search.find(now));
        });
    }

    private List<Match> certainMatches(SearchResult result) {
        String failures = result.coverage().failures().describe("record");
        if (result.hits().isEmpty() && failures != null) {
            throw SeraiException.invalid("no match for " + this + ", but " + failures, null);
        }
        return matches(result);
    }

    private List<Match> matches(SearchResult result) {
        return result.hits().stream()
                .map(hit -> new Match(
                        hit.origin(),
                        hit.storedAt(),
                        decode(hit.raw().key()),
                        decode(hit.raw().body()),
                        hit.event() == null ? null : new SeraiEvent(hit.event(), codecs, hit.storedAt())))
                .toList();
    }

    private static @Nullable String decode(byte @Nullable [] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    private EventSearch where(String parameter, String value) {
        List<Condition> added = SeraiException.from(() -> SearchQueryParser.conditions(Map.of(parameter, value)::get));
        return new EventSearch(
                runnerForOptions,
                codecs,
                options,
                Stream.concat(conditions.stream(), added.stream()).toList());
    }

    private EventSearch option(String name, @Nullable Object value) {
        Map<String, String> changed = new HashMap<>(options);
        changed.compute(name, (key, old) -> value == null ? null : value.toString());
        return new EventSearch(runnerForOptions, codecs, changed, conditions);
    }
}
