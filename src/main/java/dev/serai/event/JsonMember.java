package dev.serai.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.serai.json.ByteSlice;
import dev.serai.json.InvalidJsonException;
import dev.serai.json.JsonScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One member of a JSON object. Exactly one of {@code string} and {@code json} is set.
 *
 * @param string the decoded value, if it is a JSON string. A payload is never decoded, because its text may not be
 *     needed.
 * @param json the JSON text of any other value
 */
record JsonMember(
        String name, @Nullable String string, @Nullable ByteSlice json) {

    /**
     * Returns the members of the JSON object that makes up the whole text.
     *
     * @throws InvalidJsonException if the text is not one object, or a value nests deeper than {@code maxDepth}
     */
    static List<JsonMember> parseObject(ByteSlice text, int maxDepth) {
        JsonScanner.expectUtf8(text);
        try (JsonParser parser = JsonScanner.parser(text)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw InvalidJsonException.notAnObject();
            }
            List<JsonMember> members = new ArrayList<>();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                boolean isPayload = name.equalsIgnoreCase("data") || name.equals("payload");
                members.add(
                        parser.nextToken() == JsonToken.VALUE_STRING && !isPayload
                                ? new JsonMember(name, parser.getText(), null)
                                : new JsonMember(name, null, JsonScanner.sliceValue(parser, text, maxDepth)));
            }
            JsonScanner.expectEnd(parser);
            return members;
        } catch (IOException e) {
            throw InvalidJsonException.syntax(e, text);
        }
    }

    boolean isNull() {
        return json != null && json.at(0) == 'n';
    }

    boolean isObject() {
        return json != null && json.at(0) == '{';
    }

    /** Returns the value as {@link Attributes} stores it: a {@link String} or an {@link Attributes.Literal}. */
    Object attributeValue() {
        if (string != null) {
            return string;
        }
        ByteSlice value = requireNonNull(json);
        return value.at(0) == '"'
                ? JsonScanner.decodeString(value)
                : new Attributes.Literal(new String(value.bytes(), UTF_8));
    }

    void writeTo(JsonGenerator out) throws IOException {
        Attributes.writeMember(out, name, attributeValue());
    }
}
