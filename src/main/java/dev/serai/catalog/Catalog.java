package dev.serai.catalog;

import dev.serai.admission.Clients;
import dev.serai.admission.Namespace;
import dev.serai.event.Event;
import dev.serai.filter.Filter;
import dev.serai.filter.FilterIndex;
import dev.serai.resource.EndpointUri;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Everything that a bus runs on. Immutable and thread-safe. */
public final class Catalog {
    private final List<Engine> engines;
    private final List<Feed> feeds;
    private final Map<String, Namespace> namespaces;
    private final Clients clients;
    private final List<Subscription> subscriptions;
    private final @Nullable EndpointUri deadLetterQueue;
    private final Map<String, FilterIndex<Subscription>> indexByNamespace = new HashMap<>();

    Catalog(
            List<Engine> engines,
            List<Feed> feeds,
            List<Subscription> subscriptions,
            @Nullable EndpointUri deadLetterQueue,
            Map<String, Namespace> namespaces,
            Clients clients) {
        this.namespaces = namespaces;
        this.clients = clients;
        this.engines = engines;
        this.feeds = feeds;
        this.subscriptions = subscriptions;
        this.deadLetterQueue = deadLetterQueue;
        subscriptions.stream()
                .collect(Collectors.groupingBy(Subscription::namespace))
                .forEach((namespace, members) ->
                        indexByNamespace.put(namespace, new FilterIndex<>(members, Subscription::filter)));
    }

    public List<Engine> engines() {
        return engines;
    }

    public List<Feed> feeds() {
        return feeds;
    }

    public List<Subscription> subscriptions() {
        return subscriptions;
    }

    /** What may enter each namespace that has declared anything about that. */
    public Map<String, Namespace> namespaces() {
        return namespaces;
    }

    public Clients clients() {
        return clients;
    }

    /** Null where dead letters go to the local table. */
    public @Nullable EndpointUri deadLetterQueue() {
        return deadLetterQueue;
    }

    /** The subscriptions of the event's namespace whose conditions all hold. */
    public List<Subscription> route(Event event) {
        FilterIndex<Subscription> index = indexByNamespace.get(event.namespace());
        return index == null ? List.of() : index.match(event);
    }

    /** Where the event is published: the first engine whose types match, else the first that names none. */
    public @Nullable Engine engineFor(Event event) {
        Engine rest = null;
        for (Engine engine : engines) {
            Filter types = engine.types();
            if (!engine.writable()) {
                continue;
            }
            if (types != null && types.matches(event)) {
                return engine;
            }
            rest = rest == null && types == null ? engine : rest;
        }
        return rest;
    }
}
