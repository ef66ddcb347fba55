package dev.serai.delivery.subscriber;

import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Header;
import dev.serai.event.MediaTypes;
import dev.serai.event.NativeFormat;
import dev.serai.event.Slice;
import dev.serai.event.StructuredFormat;
import dev.serai.resource.SubscriberSpec;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An event with its ordering key, and the time that it was stored in milliseconds since 1970. */
public record Parcel(Event event, @Nullable String key, long storedAt) {

    /** An event as a transport carries it. A null body is absent. */
    record Content(List<Header> headers, @Nullable Slice body) {}

    private static final List<Header> STRUCTURED = List.of(Header.of("content-type", MediaTypes.STRUCTURED));
    private static final List<Header> NATIVE = List.of(Header.of("content-type", MediaTypes.JSON));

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
