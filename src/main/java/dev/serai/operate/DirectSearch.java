package dev.serai.operate;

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

/**
 * Searches an engine with no bus running, and creates nothing in it.
 *
 * @param stream on NATS and Redis, the stream's name
 * @param data for {@code local}, the data folder or one engine's file
 */
public record DirectSearch(EndpointUri uri, @Nullable String stream, Path data) {
    /** Blocks. Throws an unchecked exception that says why the engine cannot be read. */
    public <T> T run(Query query, Function<Search, T> work) {
        boolean local = uri.text().equalsIgnoreCase(Engine.LOCAL);
        Path file = (Files.isDirectory(data) ? data.resolve("engines/local.db") : data).toAbsolutePath();
        if (local && !(Files.exists(file) && file.toString().matches(".*.engines.[^/\\\\]+\\.db"))) {
            throw new IllegalArgumentException("there is no local engine at " + file + "; give --data");
        }
        String name = local ? String.valueOf(file.getFileName()).replaceFirst("\\.db$", "") : uri.scheme();
        Engine opened = new Engine(name, EngineSpec.of(uri, stream, true), null, false);
        if (opened.isLocal() && !local) {
            throw new IllegalArgumentException(
                    "the engine must be local, or an address such as kafka:orders?brokers=127.0.0.1:9092");
        }
        if (uri.scheme().equals(Adapters.REDIS) && stream == null) {
            throw new IllegalArgumentException("on Redis the stream must be named, as with --stream");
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
