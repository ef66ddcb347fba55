package dev.serai.delivery;

import dev.serai.catalog.Catalog;
import dev.serai.deadletter.Failure;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes one engine's records through the dispatch route, for the head and for catch-up alike. Thread-safe. */
public final class Dispatcher {
    /** The dispatch route. */
    @FunctionalInterface
    public interface Route {
        /**
         * Blocks until the route has ended. One that ends well without routing the event has filtered it out.
         *
         * @return what a step threw, or null
         * @throws RuntimeException if the route cannot run now, so that the record must be read again
         */
        @Nullable
        Throwable process(Inbound inbound);
    }

    private final String engine;
    private final Normaliser normaliser;
    private final Normaliser unlimited;
    private final Catalog catalog;
    private final Route route;

    public Dispatcher(String engine, Limits limits, Catalog catalog, Route route) {
        this.engine = engine;
        String source = "/serai/engines/" + engine;
        this.normaliser = new Normaliser(limits, source);
        this.unlimited = new Normaliser(Limits.WIDEST, source);
        this.catalog = catalog;
        this.route = route;
    }

    /** Adds what is to be delivered or dead-lettered of one record, leaving out positions before {@code from}. */
    void dispatch(String partition, LogRecord record, Position from, List<Routed> results) {
        List<RawRecord> elements = elements(record.raw());
        for (int i = 0; i < elements.size(); i++) {
            Position position = record.position().at(i);
            if (!position.isBefore(from)) {
                Routed routed = dispatch(partition, new LogRecord(position, record.storedAt(), elements.get(i)));
                if (routed != null && (routed.isMalformed() || !routed.matches.isEmpty())) {
                    results.add(routed);
                }
            }
        }
    }

    String engine() {
        return engine;
    }

    String origin(String partition, Position position) {
        return engine + ":" + partition + ":" + position;
    }

    Normaliser normaliser() {
        return normaliser;
    }

    Catalog catalog() {
        return catalog;
    }

    /** A batch that cannot be taken apart stays whole, and fails in the route with the reason. */
    private List<RawRecord> elements(RawRecord raw) {
        if (raw.isTombstone()) {
            return List.of();
        }
        try {
            return Normaliser.isBatch(raw) ? normaliser.split(raw) : List.of(raw);
        } catch (MalformedEventException e) {
            return List.of(raw);
        }
    }

    private @Nullable Routed dispatch(String partition, LogRecord record) {
        Inbound inbound = new Inbound(this, partition, record);
        Throwable thrown = route.process(inbound);
        if (thrown == null) {
            return inbound.routed();
        }
        // Only a record's own bytes make it malformed for everyone. A step or a limit may fail a laggard on an
        // event that passed at the head, so there each subscription gets its own letter.
        boolean malformed = thrown instanceof MalformedEventException;
        Failure failure = Failure.of(malformed ? Failure.Reason.MALFORMED : Failure.Reason.ROUTE_FAILED, thrown);
        Routed routed = inbound.routed();
        try {
            Event event = routed != null && routed.parcel != null
                    ? routed.parcel.event()
                    : unlimited.normalise(record.raw(), () -> origin(partition, record.position()));
            return new Routed(record, event, catalog.route(event), failure);
        } catch (MalformedEventException e) {
            return new Routed(record, null, malformed ? List.of() : catalog.subscriptions(), failure);
        }
    }
}
