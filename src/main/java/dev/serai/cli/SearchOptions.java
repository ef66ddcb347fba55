package dev.serai.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.catalog.Adapters;
import dev.serai.catalog.Engine;
import dev.serai.delivery.subscriber.Secrets;
import dev.serai.engine.Log;
import dev.serai.event.Excerpt;
import dev.serai.resource.Defaults;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import dev.serai.search.Query;
import dev.serai.search.Search;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What {@code find} and {@code tail} look for, and where. */
final class SearchOptions {
    static final String[] COLUMNS = {
        "STORED",
        "/storedAt",
        "ORIGIN",
        "/origin",
        "TYPE",
        "/event/type",
        "ID",
        "/event/id",
        "SUBJECT",
        "/event/subject",
        "DATA",
        "/shown"
    };

    @Option(
            names = "--engine",
            paramLabel = "URI",
            description = "Reads this address itself, with no bus running. local reads --data.")
    private @Nullable String engine;

    @Option(names = "--stream", paramLabel = "NAME", description = "With --engine on NATS or Redis, the stream.")
    private @Nullable String stream;

    @Option(
            names = "--data",
            paramLabel = "PATH",
            description = "With --engine local, the data folder or one engine's file. Default: data.")
    private Path data = Path.of("data");

    @Option(names = "--type", paramLabel = "T", description = "A trailing * makes a prefix, here and in the next five.")
    private @Nullable String type;

    @Option(names = "--source", paramLabel = "S", description = "The event's source.")
    private @Nullable String source;

    @Option(names = "--subject", paramLabel = "S", description = "The event's subject.")
    private @Nullable String subject;

    @Option(names = "--id", paramLabel = "ID", description = "The event's id.")
    private @Nullable String id;

    @Option(names = "--correlation", paramLabel = "ID", description = "Its correlationid.")
    private @Nullable String correlation;

    @Option(names = "--causation", paramLabel = "ID", description = "Its causationid.")
    private @Nullable String causation;

    @Option(names = "--sql", paramLabel = "EXPR", description = "A CESQL expression.")
    private @Nullable String sql;

    @Option(names = "--jq", paramLabel = "EXPR", description = "A jq condition.")
    private @Nullable String jq;

    @Option(
            names = "--filter",
            paramLabel = "YAML",
            description = "types, partition, filter and filters, as a subscription has them.")
    private @Nullable String filter;

    @Option(names = "--key", paramLabel = "K", description = "The record's key. A * at either end stands for any text.")
    private @Nullable String key;

    @Option(names = "--header", paramLabel = "NAME=V", description = "A header of the record, likewise.")
    private @Nullable String header;

    /** The item with what a table shows of its content. */
    static JsonNode shown(JsonNode item) {
        return ((ObjectNode) item.deepCopy())
                .set("shown", item.has("event") ? item.at("/event/data") : item.at("/record/value"));
    }

    Map<String, String> parameters() {
        return Remote.parameters(
                "type",
                type,
                "source",
                source,
                "subject",
                subject,
                "id",
                id,
                "correlation",
                correlation,
                "causation",
                causation,
                "sql",
                sql,
                "jq",
                jq,
                "filter",
                filter,
                "key",
                key,
                "header",
                header);
    }

    boolean isDirect() {
        return engine != null;
    }

    /** Creates nothing in the engine. */
    <T> T direct(Query query, Function<Search, T> work) {
        EndpointUri uri = new EndpointUri(requireNonNull(engine));
        boolean local = uri.text().equalsIgnoreCase(Engine.LOCAL);
        Path file = (Files.isDirectory(data) ? data.resolve("engines/local.db") : data).toAbsolutePath();
        if (local && !(Files.exists(file) && file.toString().matches(".*.engines.[^/\\\\]+\\.db"))) {
            throw new IllegalArgumentException("there is no local engine at " + file + "; give --data");
        }
        String name = local ? String.valueOf(file.getFileName()).replaceFirst("\\.db$", "") : uri.scheme();
        Engine opened = new Engine(name, EngineSpec.of(uri, stream, true), null, false);
        if (opened.isLocal() && !local) {
            throw new IllegalArgumentException(
                    "--engine must be local, or an address such as kafka:orders?brokers=127.0.0.1:9092");
        }
        if (uri.scheme().equals(Adapters.REDIS) && stream == null) {
            throw new IllegalArgumentException("on Redis, --stream names the stream");
        }
        try (Log log = opened.open(
                "serai",
                local ? file.resolve("../..").normalize() : data,
                new DefaultCamelContext(),
                Clock.systemUTC())) {
            Search search;
            try {
                log.attach();
                search = new Search(
                        List.of(new Search.Source(name, log, Defaults.NONE)), query, hit -> true, () -> false);
            } catch (RuntimeException e) {
                throw new IllegalStateException(uri + " cannot be read; check that its broker runs and has it: "
                        + new Secrets(uri, Map.of()).hide(Excerpt.of(e)));
            }
            return work.apply(search);
        }
    }
}
