package dev.serai.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A request to publish a payload under a declared type: {@code {"topic", "payload", "idempotencyKey"}}. */
public record Dispatch(String topic, String idempotencyKey, Slice payload) {
    public static final int MOST_PAYLOAD_BYTES = 65_536;

    private static final int LONGEST_KEY = 256;

    /** Throws a {@link MalformedEventException} that names what is wrong. Without a key it gets a new one. */
    public static Dispatch parse(byte[] body, Limits limits) {
        limits.checkEventBytes(body.length);
        Map<String, Member> members = new HashMap<>();
        for (Member member : members(body, limits)) {
            if (!List.of("topic", "payload", "idempotencyKey").contains(member.name())
                    || members.put(member.name(), member) != null) {
                throw MalformedEventException.invalid(
                        "a dispatch has topic, payload and idempotencyKey, each once, and not "
                                + Excerpt.quote(member.name()));
            }
        }
        Member payload = members.get("payload");
        if (payload == null || !payload.isObject()) {
            throw MalformedEventException.invalid("payload must be a JSON object");
        }
        Member key = members.get("idempotencyKey");
        return new Dispatch(
                text(members.get("topic"), "topic"),
                key == null || key.isNull() ? UUID.randomUUID().toString() : text(key, "idempotencyKey"),
                checked(requireNonNull(payload.json())));
    }

    /** As {@link #parse}, from the parts. */
    public static Dispatch of(String topic, @Nullable String key, byte[] payload, Limits limits) {
        ObjectNode whole =
                JsonNodeFactory.instance.objectNode().put("topic", topic).put("idempotencyKey", key);
        return parse(
                whole.putRawValue("payload", new RawValue(new String(payload, UTF_8)))
                        .toString()
                        .getBytes(UTF_8),
                limits);
    }

    /** Its id follows from the source, the type and the key, so a dispatch that is sent again is the same event. */
    public Event event(String source, Instant now) {
        Draft draft = new Draft(null);
        draft.attribute(Event.SPECVERSION, "1.0");
        draft.attribute(
                Event.ID,
                UUID.nameUUIDFromBytes(
                                String.join("\n", source, topic, idempotencyKey).getBytes(UTF_8))
                        .toString());
        draft.attribute(Event.SOURCE, source);
        draft.attribute(Event.TYPE, topic);
        draft.attribute(Event.TIME, now.toString());
        draft.attribute(Event.DATACONTENTTYPE, MediaTypes.JSON);
        draft.attribute(Identity.KEY, idempotencyKey);
        draft.data(Data.Form.JSON, payload);
        return draft.finish();
    }

    private static List<Member> members(byte[] body, Limits limits) {
        try {
            return Member.of(Json.text(body), limits.jsonDepth());
        } catch (MalformedEventException e) {
            throw MalformedEventException.invalid("a dispatch is a JSON object with topic and payload: "
                    + String.valueOf(e.getMessage())
                            .replace("neither a specversion header nor", "this is not")
                            .replace(" with specversion", ""));
        }
    }

    private static String text(@Nullable Member member, String name) {
        String text = member == null ? null : member.string();
        if (text == null || text.isEmpty() || text.length() > LONGEST_KEY) {
            throw MalformedEventException.invalid(name + " must be a string of 1 to " + LONGEST_KEY + " characters");
        }
        return text;
    }

    private static Slice checked(Slice payload) {
        int size;
        try {
            size = Trees.canonical(Trees.parse(payload)).length;
        } catch (MalformedEventException e) {
            throw MalformedEventException.invalid("payload has no canonical form: " + e.getMessage());
        }
        if (size > MOST_PAYLOAD_BYTES) {
            throw MalformedEventException.tooLarge(
                    "payload has " + size + " bytes as canonical JSON, and may have " + MOST_PAYLOAD_BYTES);
        }
        return payload;
    }
}
