package dev.serai.admin;

import dev.serai.config.compile.BrokerAdapters;
import dev.serai.config.compile.Engine;
import dev.serai.config.model.Defaults;
import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.json.SafeText;
import dev.serai.search.LogSearch;
import dev.serai.search.SearchQuery;
import dev.serai.search.SearchSource;
import dev.serai.subscriber.SecretRedactor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;

/**
 * Searches an engine directly, without a running bus. The search creates nothing in the engine.
 *
 * @param stream on NATS and Redis, the stream's name
 * @param data for {@code local}, the data folder or one engine's file
 */
public record DirectSearch(EndpointUri uri, @Nullable String stream, Path data) {
    /**
     * Opens the engine, passes a search of it to {@code action}, and closes the engine. Blocks. Throws an unchecked exception that says why
     * if the engine cannot be read.
     */
    public <T> T run(SearchQuery query, Function<LogSearch, T> action) {
        boolean local = uri.text().equalsIgnoreCase(Engine.LOCAL);
        Path file = (Files.isDirectory(data) ? data.resolve("engines/local.db") : data).toAbsolutePath();
        if (local && !(Files.exists(file) && file.toString().matches(".*.engines.[^/\\\\]+\\.db"))) {
            throw new IllegalArgumentException("there is no local engine at " + file + "; give --data");
        }
        String name = local ? String.valueOf(file.getFileName()).replaceFirst("\\.db$", "") : uri.scheme();
        Engine engine = new Engine(name, EngineSpec.of(uri, stream, true), null, false);
        if (engine.isLocal() && !local) {
            throw new IllegalArgumentException(
                    "the engine must be local, or an address such as kafka:orders?brokers=127.0.0.1:9092");
        }
        if (uri.scheme().equals(BrokerAdapters.REDIS) && stream == null) {
            throw new IllegalArgumentException("on Redis the stream must be named, as with --stream");
        }
        try (Log log = engine.open(
                "serai",
                local ? file.resolve("../..").normalize() : data,
                new DefaultCamelContext(),
                Clock.systemUTC())) {
            LogSearch search;
            try {
                log.attach();
                search = new LogSearch(
                        List.of(new SearchSource(name, log, Defaults.NONE)), query, hit -> true, () -> false);
            } catch (RuntimeException e) {
                throw new IllegalStateException(
                        uri + " cannot be read; check that its broker runs and has the topic or stream: "
                                + new SecretRedactor(uri, Map.of()).redact(SafeText.of(e)));
            }
            return action.apply(search);
        }
    }
}
