package dev.serai.event;

import io.cloudevents.CloudEvent;
import io.cloudevents.CloudEventData;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Events from Java objects. Each method throws a {@link MalformedEventException} for what cannot be one. */
public final class JavaEvents {
    private JavaEvents() {}

    /** An event from any implementation of the SDK's interface. */
    public static Event of(CloudEvent given) {
        if (given instanceof Event event) {
            return event;
        }
        Draft draft = new Draft(null);
        given.getAttributeNames().stream().sorted().forEach(name -> put(draft, name, given.getAttribute(name)));
        given.getExtensionNames().forEach(name -> put(draft, name.toLowerCase(Locale.ROOT), given.getExtension(name)));
        CloudEventData data = given.getData();
        if (data != null) {
            draft.data(Data.Form.BYTES, Slice.of(data.toBytes().clone()));
        }
        return draft.finish();
    }

    /** A new event, which keeps the array. */
    public static Event create(
            String id, String source, String type, Instant time, String mediaType, byte @Nullable [] data) {
        Draft draft = new Draft(null);
        draft.attribute(Event.SPECVERSION, "1.0");
        draft.attribute(Event.ID, id);
        draft.attribute(Event.SOURCE, source);
        draft.attribute(Event.TYPE, type);
        draft.attribute(Event.TIME, time.toString());
        if (data != null) {
            draft.attribute(Event.DATACONTENTTYPE, mediaType);
            draft.data(Data.Form.BYTES, Slice.of(data));
        }
        return draft.finish();
    }

    /** An attribute's text. */
    static String text(Object value) {
        // OffsetDateTime leaves out seconds that are zero, which RFC 3339 does not allow.
        return value instanceof OffsetDateTime time
                ? DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time)
                : value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : value.toString();
    }

    private static void put(Draft draft, String name, @Nullable Object value) {
        if (value != null) {
            draft.attribute(
                    name,
                    value instanceof Boolean || value instanceof Integer
                            ? new Attributes.Literal(value.toString())
                            : text(value));
        }
    }
}
