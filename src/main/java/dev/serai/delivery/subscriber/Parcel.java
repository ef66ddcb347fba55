package dev.serai.delivery.subscriber;

import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Header;
import dev.serai.event.Hops;
import dev.serai.event.MediaTypes;
import dev.serai.event.NativeFormat;
import dev.serai.event.Slice;
import dev.serai.event.StructuredFormat;
import dev.serai.resource.SubscriberSpec;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event on its way to subscribers. It keeps its HTTP forms, so that each is made once however many subscriptions and
 * attempts need it. For one thread at a time.
 */
public final class Parcel {
    /** An event as a transport carries it. A null body is absent. */
    record Content(List<Header> headers, @Nullable Slice body) {}

    /** The exchange property that holds the event in a subscriber's route, so that what it publishes is one hop further. */
    public static final String CAUSE = "SeraiCause";

    private static final List<Header> STRUCTURED = List.of(Header.of("content-type", MediaTypes.STRUCTURED));
    private static final List<Header> NATIVE = List.of(Header.of("content-type", MediaTypes.JSON));

    private final Event event;
    private final @Nullable String key;
    private final long storedAt;
    private @Nullable HttpForm forms;

    /** The time of storage is in milliseconds since 1970. */
    public Parcel(Event event, @Nullable String key, long storedAt) {
        this.event = event;
        this.key = key;
        this.storedAt = storedAt;
    }

    public Event event() {
        return event;
    }

    /** The ordering key. */
    public @Nullable String key() {
        return key;
    }

    /** The same parcel with another event in it, as a step in the deliver route may leave. */
    public Parcel with(Event changed) {
        return changed.equals(event) ? this : new Parcel(changed, key, storedAt);
    }

    /** For a subscriber that takes no depth beside the event, and may lead back into a bus. */
    Parcel oneHopOn() {
        return with(Hops.after(Hops.of(event), event));
    }

    /** Does now, on a reader's thread, what the loop would otherwise do for this subscriber. */
    public void prepareFor(SubscriberSpec subscriber) {
        if (subscriber.uri().isHttp()) {
            http(subscriber.mode());
        }
    }

    /** A generous estimate of the heap that it holds now. */
    public int weight() {
        int weight = event.weight();
        for (HttpForm form = forms; form != null; form = form.other()) {
            weight += form.head().length
                    + (event.holds(form.body()) ? 0 : form.body().length());
        }
        return weight;
    }

    HttpForm http(SubscriberSpec.Mode mode) {
        for (HttpForm form = forms; form != null; form = form.other()) {
            if (form.mode() == mode) {
                return form;
            }
        }
        forms = HttpForm.of(mode, content(mode, Binding.HTTP), Hops.of(event), forms);
        return forms;
    }

    /** Binary mode gives way to structured for an event that it cannot carry, and a webhook must have a body. */
    Content content(SubscriberSpec.Mode mode, Binding binding) {
        if (mode == SubscriberSpec.Mode.NATIVE) {
            return new Content(NATIVE, Slice.of(NativeFormat.write(event, Instant.ofEpochMilli(storedAt))));
        }
        if (mode == SubscriberSpec.Mode.BINARY) {
            List<Header> headers = binding.headers(event);
            Slice data = event.dataBytes();
            if (headers != null && (binding != Binding.HTTP || (data != null && data.length() > 0))) {
                return new Content(headers, data);
            }
        }
        return new Content(STRUCTURED, Slice.of(StructuredFormat.write(event)));
    }
}
