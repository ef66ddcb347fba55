package dev.serai.publish;

import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import dev.serai.event.WellFormed;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** The steps of the publish route: read a publisher's message, admit its events, and store them. Thread-safe. */
public final class Publisher {
    private final Catalog catalog;
    private final Limits limits;
    private final Normaliser normaliser;
    private final Function<Engine, Log> writable;

    /** {@code writable} gives an engine's log, or throws an {@link AppendException} if it may not be appended to now. */
    public Publisher(Catalog catalog, Limits limits, Function<Engine, Log> writable) {
        this.catalog = catalog;
        this.limits = limits;
        this.normaliser = new Normaliser(limits, "/serai/gateway");
        this.writable = writable;
    }

    /** The events of a message, or a {@link MalformedEventException} if any cannot be one or is past a limit. */
    public List<Event> normalise(RawRecord message) {
        Supplier<String> nativeId = () -> UUID.randomUUID().toString();
        if (Normaliser.isBatch(message)) {
            return normaliser.normaliseBatch(message, nativeId);
        }
        byte[] body = message.body();
        limits.checkEventBytes(body == null ? 0 : body.length);
        return List.of(normaliser.normalise(message, nativeId));
    }

    /**
     * The events as they are to be stored: in the default namespace, whatever they claim.
     *
     * @throws MalformedEventException if any has a malformed attribute
     */
    public List<Event> admit(List<Event> events) {
        List<Event> admitted = new ArrayList<>(events.size());
        for (Event event : events) {
            try {
                WellFormed.check(event, limits);
            } catch (MalformedEventException e) {
                throw events.size() > 1 ? e.inBatchAt(admitted.size()) : e;
            }
            admitted.add(event.with(Event.NAMESPACE, null));
        }
        return admitted;
    }

    /** A feed's events as they are to be stored. Nobody can be told of a malformed attribute, so it passes. */
    public List<Event> admitFromFeed(List<Event> events, String namespace) {
        String stamp = namespace.equals(Event.DEFAULT_NAMESPACE) ? null : namespace;
        return events.stream().map(event -> event.with(Event.NAMESPACE, stamp)).toList();
    }

    /** Stores all the events or none. It neither blocks nor throws: the future fails with an {@link AppendException}. */
    public CompletableFuture<Void> append(List<Event> events) {
        try {
            return events.isEmpty()
                    ? CompletableFuture.completedFuture(null)
                    : logFor(events).append(events);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private Log logFor(List<Event> events) {
        Engine engine = engineFor(events.get(0));
        for (int i = 1; i < events.size(); i++) {
            Engine other = engineFor(events.get(i));
            if (!other.name().equals(engine.name())) {
                throw AppendException.notAtomic("this one spans the engines " + engine.name() + " and " + other.name());
            }
        }
        return writable.apply(engine);
    }

    private Engine engineFor(Event event) {
        Engine engine = catalog.engineFor(event);
        if (engine == null) {
            throw AppendException.refused("no engine takes events of type " + Excerpt.quote(event.getType()));
        }
        return engine;
    }
}
