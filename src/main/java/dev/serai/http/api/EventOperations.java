package dev.serai.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.serai.admin.AdminContext;
import dev.serai.admin.EventExplainer;
import dev.serai.admin.EventFinder;
import dev.serai.admin.EventStatistics;
import dev.serai.admin.SearchQueryParser;
import dev.serai.config.model.ClientSpec;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.search.LogSearch;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The operations that read events from the engines: find, tail, count and explain. */
final class EventOperations {
    private static final int MAX_RUNNING_SEARCHES = 8;
    private static final int MAX_WAIT_SECONDS = 100;
    private static final Duration MAX_QUEUE_TIME = Duration.ofSeconds(10);
    private static final long HEARTBEAT_NANOS = Duration.ofSeconds(10).toNanos();

    private static final SortedSet<String> GROUP_BY =
            new TreeSet<>(List.of("type", "source", "subject", "correlation", "causation"));

    private static final List<QueryParameter> WINDOW = List.of(
            QueryParameter.time("since", "The start of the time range; by default 15 minutes before its end"),
            QueryParameter.time("until", "The first time after the range; the end of the log by default"),
            QueryParameter.ZONE);
    static final List<QueryParameter> CONDITIONS = Stream.concat(
                    SearchQueryParser.ATTRIBUTES.entrySet().stream()
                            .map(entry -> QueryParameter.text(
                                    entry.getKey(),
                                    "The event's " + entry.getValue() + ". A trailing * makes a prefix")),
                    Stream.of(
                            QueryParameter.text("sql", "A CESQL expression"),
                            QueryParameter.text(
                                    "jq",
                                    "A jq condition. The content of a record that is not an event is under .data"),
                            QueryParameter.text("text", "Text that the data contains, in any case"),
                            QueryParameter.text(
                                    "filter",
                                    "The fields types, partition, filter and filters of a subscription, in YAML or JSON"),
                            QueryParameter.text("key", "The record's key. A * at either end stands for any text"),
                            QueryParameter.text(
                                    "header",
                                    "A header of the record, as NAME=VALUE. A * at either end of the value stands for any text")))
            .toList();

    private final AdminContext bus;

    /** A search holds megabytes, so few searches run at once and the others queue. */
    private final ConcurrencyLimiter searches = new ConcurrencyLimiter(MAX_RUNNING_SEARCHES);

    /** Searches that wait for a future event have a separate limit, because they run for much longer. */
    private final ConcurrencyLimiter waitingSearches = new ConcurrencyLimiter(MAX_RUNNING_SEARCHES);

    EventOperations(AdminContext bus) {
        this.bus = bus;
    }

    List<ApiOperation> all() {
        return List.of(
                search(
                        get("findEvents", "/api/events", "Finds events, the oldest first")
                                .query(WINDOW)
                                .query(CONDITIONS)
                                .query(
                                        QueryParameter.text(
                                                "pick",
                                                "Which matches to return: first, latest, all (the default), or one, which fails on a second match"),
                                        QueryParameter.integer(
                                                "limit",
                                                "With all, how many of the newest matches to return, from 1 to "
                                                        + SearchQuery.MAX_HITS + "; 100 by default"),
                                        QueryParameter.text(
                                                "cursor",
                                                "The value of next in the previous page, to get the next older matches. Repeat the conditions; the cursor keeps the time range"),
                                        QueryParameter.text(
                                                "wait",
                                                "How long to wait for a new event if nothing matches; at most "
                                                        + MAX_WAIT_SECONDS + "s"))
                                .returnsJson(
                                        200, "The matches, or the nearest records if nothing matches", "SearchResult"),
                        this::find),
                new ApiOperation(
                        get("tailEvents", "/api/events/tail", "Streams the events that arrive from now on")
                                .query(CONDITIONS)
                                .returnsJsonLines("Each new match, until the client disconnects", "TailLine"),
                        ApiOperation.Workload.TAIL,
                        this::tail),
                search(
                        get("groupEvents", "/api/events/groups", "Counts events by the values of an attribute")
                                .query(WINDOW)
                                .query(CONDITIONS)
                                .query(QueryParameter.text(
                                        "by", "One of " + String.join(", ", GROUP_BY) + "; type by default"))
                                .returnsJson(200, "The groups, the largest first", "EventGroupList"),
                        this::groups),
                search(
                        get(
                                        "explainEvent",
                                        "/api/events/explain",
                                        "Says what has become of an event in each subscription")
                                .query(
                                        QueryParameter.text("id", "The event's id")
                                                .asRequired(),
                                        QueryParameter.text(
                                                "source", "The event's source, to tell events with the same id apart"),
                                        QueryParameter.text(
                                                "origin", "The event's origin, to tell events with the same id apart"),
                                        QueryParameter.time("since", "The start of the time range; 1d by default"),
                                        QueryParameter.time(
                                                "until",
                                                "The first time after the range; the end of the log by default"),
                                        QueryParameter.ZONE)
                                .returnsJson(200, "The outcome in each subscription", "EventExplanation"),
                        this::explain),
                search(
                        get(
                                        "summarizeEventTypes",
                                        "/api/event-types",
                                        "Lists the types that are declared or were seen, with their schemas")
                                .query(WINDOW)
                                .query(CONDITIONS)
                                .returnsJson(200, "The types, sorted by name", "EventTypeSummaryList"),
                        call -> call.reply(
                                200, SearchJson.types(new EventStatistics(finder(call)).types(query(call))))));
    }

    private static OperationSpec get(String id, String path, String summary) {
        return OperationSpec.of(id, HttpMethod.GET, path, ClientSpec.Role.READ, summary);
    }

    private ApiOperation search(OperationSpec spec, Consumer<ApiCall> handler) {
        return new ApiOperation(spec, ApiOperation.Workload.SEARCH, call -> runWithPermit(handler, call));
    }

    private void runWithPermit(Consumer<ApiCall> handler, ApiCall call) {
        ConcurrencyLimiter limiter = call.query("wait") == null ? searches : waitingSearches;
        try {
            if (!limiter.tryAcquire(call.callerKey(), MAX_QUEUE_TIME)) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.UNAVAILABLE, "too many searches are under way");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RequestRejectedException(RequestRejectedException.Kind.UNAVAILABLE, "the bus is stopping");
        }
        try {
            handler.accept(call);
        } finally {
            limiter.release(call.callerKey());
        }
    }

    private void find(ApiCall call) {
        SearchQuery query = query(call);
        if (query.waitTime().toSeconds() > MAX_WAIT_SECONDS) {
            throw new IllegalArgumentException(
                    "wait may be at most " + MAX_WAIT_SECONDS + "s; follow /api/events/tail for longer");
        }
        SearchResult result = finder(call).search(query).find(bus.clock().instant());
        EventFinder.checkUnambiguous(query, result);
        call.reply(200, SearchJson.result(result));
    }

    /** A heartbeat is an empty object. The first says that the tail has begun, and later ones keep the connection from counting as idle. */
    private void tail(ApiCall call) {
        LogSearch search = finder(call).search(query(call));
        AtomicLong lastHeartbeat = new AtomicLong(System.nanoTime());
        call.sendLine(JsonNodeFactory.instance.objectNode());
        search.follow(
                hit -> call.sendLine(SearchJson.hit(hit)),
                failures -> call.sendLine(SearchJson.failures(failures)),
                () -> {
                    if (System.nanoTime() - lastHeartbeat.get() > HEARTBEAT_NANOS) {
                        lastHeartbeat.set(System.nanoTime());
                        call.sendLine(JsonNodeFactory.instance.objectNode());
                    }
                });
    }

    private void groups(ApiCall call) {
        String by = requireNonNullElse(call.query("by"), "type");
        if (!GROUP_BY.contains(by)) {
            throw new IllegalArgumentException("by must be one of " + String.join(", ", GROUP_BY));
        }
        String attribute = requireNonNull(SearchQueryParser.ATTRIBUTES.get(by));
        call.reply(200, SearchJson.groups(new EventStatistics(finder(call)).groups(query(call), attribute)));
    }

    private void explain(ApiCall call) {
        String id = call.query("id");
        if (id == null) {
            throw new IllegalArgumentException("id is missing");
        }
        SearchQuery query = SearchQueryParser.parse(
                name -> switch (name) {
                    case "since" -> requireNonNullElse(call.query(name), "1d");
                    case "source", "until", "zone" -> call.query(name);
                    default -> null;
                },
                bus.clock().instant());
        call.reply(
                200, SearchJson.explanation(new EventExplainer(finder(call)).explain(id, call.query("origin"), query)));
    }

    private SearchQuery query(ApiCall call) {
        return SearchQueryParser.parse(call::query, bus.clock().instant());
    }

    private EventFinder finder(ApiCall call) {
        return new EventFinder(bus, call.namespace(), call.isAdmin(), call::isCancelled);
    }
}
