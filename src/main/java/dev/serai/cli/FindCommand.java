package dev.serai.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.admin.EventFinder;
import dev.serai.admin.SearchQueryParser;
import dev.serai.http.api.SearchJson;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchResult;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "find",
        sortOptions = false,
        description = "Finds events. Exits with 1 if there is none.",
        footer = {
            "%nExamples:",
            "  serai find --type 'order.*' --jq '.data.total > 100' --since 1h",
            "  serai find --engine 'kafka:orders?brokers=127.0.0.1:9092' --key 42 --wait 10s"
        })
@SuppressWarnings("NullAway.Init")
final class FindCommand implements Callable<Integer> {
    @Option(
            names = "--since",
            paramLabel = "WHEN",
            description =
                    "A time such as '2027-01-04 04:20', or how long ago, such as '10 minutes'. Default: 15m before --until.")
    private @Nullable String since;

    @Option(names = "--until", paramLabel = "WHEN", description = "The first time after the range. Default: now.")
    private @Nullable String until;

    @Option(
            names = "--cursor",
            paramLabel = "C",
            description = "Continues with the next older matches. Repeat the conditions.")
    private @Nullable String cursor;

    @Option(names = "--wait", paramLabel = "TIME", description = "How long to wait for a new event if nothing matches.")
    private @Nullable String waitTime;

    @Option(
            names = "--pick",
            paramLabel = "WHICH",
            description = "first, latest, all, or one, which fails on a second match. Default: all.")
    private @Nullable String pick;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "With all, how many of the newest matches. Default: 100.")
    private @Nullable String limit;

    @Mixin
    private SearchOptions search;

    @Mixin
    private ApiClient bus;

    @Mixin
    private Output out;

    @Override
    public Integer call() {
        Map<String, String> parameters = search.parameters();
        parameters.putAll(ApiClient.parameters(
                "since", since, "until", until, "cursor", cursor, "wait", waitTime, "pick", pick, "limit", limit));
        JsonNode result = search.isDirect()
                ? Output.reparse(SearchJson.result(
                        searchDirectly(SearchQueryParser.parse(ApiClient.withZone(parameters)::get, Instant.now()))))
                : bus.get("/api/events", parameters);
        out.table(
                result,
                result.path("items")
                        .valueStream()
                        .map(SearchOptions::withContent)
                        .toList(),
                SearchOptions.COLUMNS);
        SearchOptions.noteFailures(result, out);
        if (result.path("items").isEmpty()) {
            out.note("No match. " + result.at("/searched/summary").asText());
            if (!result.path("nearest").isEmpty()) {
                out.note("The nearest:");
            }
            result.path("nearest")
                    .forEach(nearMiss -> out.note("  " + nearMiss.path("origin").asText() + " "
                            + nearMiss.at("/event/type").asText("(no event)") + " "
                            + nearMiss.at("/event/id").asText() + ", where this does not hold: "
                            + nearMiss.path("unmet").asText()));
            return 1;
        }
        if (result.hasNonNull("next")) {
            out.cursorNote("There are older matches.", result.get("next").asText());
        } else if (result.path("more").asBoolean() && pick == null) {
            out.note("There may be more. " + result.at("/searched/summary").asText());
        }
        return 0;
    }

    private SearchResult searchDirectly(SearchQuery query) {
        SearchResult result = search.direct(query, logSearch -> logSearch.find(Instant.now()));
        EventFinder.checkUnambiguous(query, result);
        return result;
    }
}
