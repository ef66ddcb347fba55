package dev.serai.runtime;

import dev.serai.config.compile.Feed;
import dev.serai.config.model.EndpointUri;
import dev.serai.feed.FeedReader;
import dev.serai.feed.FeedRoutes;
import dev.serai.health.Health;
import dev.serai.health.HealthTracker;
import dev.serai.json.SafeText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The readers of a bus's feeds. Each runs for as long as its route does. Thread-safe. */
final class FeedRegistry {
    /** {@code withoutReader} has the health of a feed whose route does not run. */
    private record Declared(Feed feed, CompletableFuture<Void> firstConnectAttempt, HealthTracker withoutReader) {}

    private static final Logger LOG = LoggerFactory.getLogger(FeedRegistry.class);

    private final FeedReader.Host host;
    private final Map<String, Declared> declared = new ConcurrentHashMap<>();
    private final Map<String, FeedReader> readers = new ConcurrentHashMap<>();

    FeedRegistry(FeedReader.Host host) {
        this.host = host;
    }

    void declare(Feed feed) {
        declared.compute(
                feed.key(),
                (key, old) -> old != null && old.feed().equals(feed)
                        ? old
                        : new Declared(feed, new CompletableFuture<>(), new HealthTracker(host.clock())));
    }

    void forget(Feed feed) {
        declared.remove(feed.key());
    }

    /** Returns a future for each feed, by key, that completes after the feed's first attempt to connect. */
    Map<String, CompletableFuture<Void>> firstConnectAttempts() {
        return declared.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, feed -> feed.getValue().firstConnectAttempt()));
    }

    /** Returns the health of each feed, by key. Does not block. */
    Map<String, Health> health() {
        Map<String, Health> health = new HashMap<>();
        declared.forEach((key, feed) -> {
            FeedReader reader = readers.get(key);
            if (reader == null) {
                health.put(key, feed.withoutReader().update(Health.State.UNAVAILABLE, "its route is not running"));
            } else {
                // A later stop of the route is then a change of state.
                feed.withoutReader().update(Health.State.AVAILABLE, null);
                health.put(key, reader.health());
            }
        });
        return health;
    }

    void start(String key, UnaryOperator<EndpointUri> options, FeedRoutes routes) {
        Declared feed = declared.get(key);
        if (feed == null || readers.containsKey(key)) {
            throw new IllegalArgumentException("there is no feed " + SafeText.quote(key) + " without a route");
        }
        FeedReader reader =
                new FeedReader(feed.feed(), options.apply(feed.feed().spec().uri()), routes, host);
        readers.put(key, reader);
        reader.start().thenRun(() -> feed.firstConnectAttempt().complete(null)).exceptionally(failure -> {
            LOG.error(SafeText.of(failure));
            feed.firstConnectAttempt().completeExceptionally(failure);
            return null;
        });
    }

    void stop(String key) {
        Optional.ofNullable(readers.remove(key)).ifPresent(FeedReader::close);
    }

    void stopAll() {
        readers.values().forEach(FeedReader::requestStop);
        List.copyOf(readers.keySet()).forEach(this::stop);
    }
}
