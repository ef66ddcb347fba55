package dev.serai.delivery;

import dev.serai.engine.LogRecord;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import org.jspecify.annotations.Nullable;

/** One record, or one element of a batch record, on its way through the dispatch route. */
public final class Inbound {
    private final Dispatcher dispatcher;
    private final String partition;
    private final LogRecord record;
    private @Nullable Routed routed;

    Inbound(Dispatcher dispatcher, String partition, LogRecord record) {
        this.dispatcher = dispatcher;
        this.partition = partition;
        this.record = record;
    }

    public RawRecord raw() {
        return record.raw();
    }

    /** A native record without an id takes one from this position, so that it has the same one when it is read again. */
    public Event normalise(RawRecord raw) {
        return dispatcher.normaliser().normalise(raw, () -> dispatcher.origin(partition, record.position()));
    }

    /** Decides which subscriptions get the event. */
    public synchronized void route(Event event) {
        if (routed != null) {
            throw new IllegalStateException("an event can reach serai:route only once");
        }
        routed = new Routed(record, event, dispatcher.catalog().route(event), null);
    }

    public synchronized boolean isRouted() {
        return routed != null;
    }

    synchronized @Nullable Routed routed() {
        return routed;
    }
}
