package dev.serai.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.admin.SearchQueryParser;
import dev.serai.http.api.SearchJson;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "tail",
        sortOptions = false,
        description = "Prints events as they arrive, until it is stopped.",
        footer = {"%nExample:", "  serai tail --type 'order.*' -o json"})
@SuppressWarnings("NullAway.Init")
final class TailCommand implements Runnable {
    @Mixin
    private SearchOptions search;

    @Mixin
    private ApiClient bus;

    @Mixin
    private Output out;

    @Override
    public void run() {
        Consumer<JsonNode> print =
                item -> out.row(out.isJson() ? item : SearchOptions.withContent(item), SearchOptions.COLUMNS);
        if (search.isDirect()) {
            search.direct(SearchQueryParser.parse(search.parameters()::get, Instant.now()), logSearch -> {
                out.note("Waiting for events.");
                logSearch.follow(
                        hit -> print.accept(Output.reparse(SearchJson.hit(hit))),
                        failures -> SearchOptions.noteFailures(SearchJson.failures(failures), out),
                        () -> {});
                return logSearch;
            });
            return;
        }
        AtomicBoolean announced = new AtomicBoolean();
        bus.stream("GET", "/api/events/tail", search.parameters(), null, line -> {
            // An empty object is a heartbeat, and the first heartbeat says that the tail has begun.
            if (line.has("failures")) {
                SearchOptions.noteFailures(line, out);
            } else if (!line.isEmpty()) {
                print.accept(line);
            } else if (!announced.getAndSet(true)) {
                out.note("Waiting for events.");
            }
        });
    }
}
