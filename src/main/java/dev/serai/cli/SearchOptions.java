package dev.serai.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.DirectSearch;
import dev.serai.config.model.EndpointUri;
import dev.serai.search.LogSearch;
import dev.serai.search.SearchQuery;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of {@code find} and {@code tail} that say which records to look for, and in which engine. */
final class SearchOptions {
    static final List<TableColumn> COLUMNS = List.of(
            new TableColumn("STORED", "/storedAt"),
            new TableColumn("ORIGIN", "/origin"),
            new TableColumn("TYPE", "/event/type"),
            new TableColumn("ID", "/event/id"),
            new TableColumn("SUBJECT", "/event/subject"),
            new TableColumn("DATA", "/content"));

    @Option(
            names = "--engine",
            paramLabel = "URI",
            description = "Reads the engine at this address directly, without a running bus. For local, see --data.")
    private @Nullable String engine;

    @Option(names = "--stream", paramLabel = "NAME", description = "With --engine on NATS or Redis, the stream.")
    private @Nullable String stream;

    @Option(
            names = "--data",
            paramLabel = "PATH",
            description = "With --engine local, the data folder or one engine's file. Default: data.")
    private Path data = Path.of("data");

    @Option(names = "--id", paramLabel = "ID", description = "The event's id. A trailing * makes a prefix.")
    private @Nullable String id;

    @Mixin
    private ConditionOptions conditions = new ConditionOptions();

    /** Returns a copy of a hit with the member {@code content}, which is the event's data or else the record's value. */
    static JsonNode withContent(JsonNode item) {
        return ((ObjectNode) item.deepCopy())
                .set("content", item.has("event") ? item.at("/event/data") : item.at("/record/value"));
    }

    /** Prints on which records a condition has failed, if a response or a line of a tail says so. */
    static void noteFailures(JsonNode response, Output out) {
        if (response.has("failures")) {
            out.note("Warning: " + response.at("/failures/summary").asText());
        }
    }

    Map<String, String> parameters() {
        Map<String, String> parameters = conditions.parameters();
        parameters.putAll(ApiClient.parameters("id", id));
        return parameters;
    }

    boolean isDirect() {
        return engine != null;
    }

    /** Passes a search of the engine that {@code --engine} names to {@code action}. */
    <T> T direct(SearchQuery query, Function<LogSearch, T> action) {
        return new DirectSearch(new EndpointUri(requireNonNull(engine)), stream, data).run(query, action);
    }
}
