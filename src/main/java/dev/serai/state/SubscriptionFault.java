package dev.serai.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Position;
import dev.serai.json.SafeText;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A halt or a loss of events that a user must see. The fault stays until the subscription is resumed or rewound.
 *
 * @param place the partition and position of the event that halted the subscription, or null if the subscription continues
 * @param eventId the start of that event's id, or null if the id is not known
 * @param eventType the start of that event's type, or null if the type is not known
 * @param reason the reason that a dead letter would have, or {@link #LOST}
 */
public record SubscriptionFault(
        @Nullable String place,
        String origin,
        @Nullable String eventId,
        @Nullable String eventType,
        String reason,
        String detail,
        @Nullable Integer status,
        Instant time) {
    public static final String LOST = "events-lost";

    public static final int MAX_ID_LENGTH = 200;

    /** Returns the text that identifies an event's position in a fault and among the skipped events. */
    public static String place(String partition, Position position) {
        return partition + "@" + position;
    }

    static SubscriptionFault parse(JsonNode json) {
        return new SubscriptionFault(
                json.path("place").textValue(),
                json.path("origin").asText(),
                json.path("eventId").textValue(),
                json.path("eventType").textValue(),
                json.path("reason").asText(),
                json.path("detail").asText(),
                json.hasNonNull("status") ? json.path("status").asInt() : null,
                Instant.parse(json.path("time").asText()));
    }

    public boolean halts() {
        return place != null;
    }

    /** Returns whether the text, which a user gave, is the id or the origin of the event that halted the subscription. */
    public boolean isAbout(String event) {
        return halts()
                && (event.equals(origin) || SafeText.of(event, MAX_ID_LENGTH).equals(eventId));
    }

    /** Describes a halt for a user, with its event. */
    public String describeHalt() {
        return detail + ", at the event " + (eventId == null ? origin : SafeText.quote(eventId))
                + (eventType == null ? "" : " of type " + SafeText.quote(eventType));
    }

    void write(ObjectNode json) {
        json.put("place", place)
                .put("origin", origin)
                .put("eventId", eventId)
                .put("reason", reason)
                .put("detail", detail)
                .put("status", status)
                .put("time", time.toString());
        if (eventType != null) {
            json.put("eventType", eventType);
        }
    }
}
