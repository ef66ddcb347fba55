package dev.serai.deadletter;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.event.Binding;
import dev.serai.event.Header;
import dev.serai.event.RawRecord;
import dev.serai.json.ByteSlice;
import dev.serai.json.JsonTrees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event that could not be delivered, or a record that is not a valid event.
 *
 * @param subscription null if the failure is not specific to one subscription
 * @param origin the engine, partition and position that the record was read from
 * @param body the structured event, or the description of a record that {@link #describe} writes
 */
@SuppressWarnings("ArrayRecordComponent")
public record DeadLetter(
        String namespace, @Nullable String subscription, Failure failure, String origin, Instant time, byte[] body) {
    /** Writes a record's headers, key and value as JSON. Each is text if it is valid UTF-8, and Base64 otherwise. */
    public static byte[] describe(RawRecord record) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = new JsonFactory().createGenerator(bytes)) {
            out.writeStartObject();
            out.writeArrayFieldStart("headers");
            for (Header header : record.headers()) {
                out.writeStartObject();
                out.writeStringField("name", header.name());
                write(out, "value", header.value());
                out.writeEndObject();
            }
            out.writeEndArray();
            write(out, "key", record.key());
            write(out, "value", record.body());
            out.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Returns the record that the body describes, or null if {@link #describe} has not written the body. */
    public @Nullable RawRecord describedRecord() {
        try {
            JsonNode json = JsonTrees.parse(body);
            if (!json.path("headers").isArray()) {
                return null;
            }
            List<Header> headers = json.path("headers")
                    .valueStream()
                    .map(header -> new Header(header.path("name").asText(), read(header, "value")))
                    .toList();
            return new RawRecord(Binding.HTTP, headers, read(json, "key"), read(json, "value"));
        } catch (IllegalArgumentException notJsonOrNotBase64) {
            return null;
        }
    }

    private static byte @Nullable [] read(JsonNode object, String name) {
        if (object.hasNonNull(name + "_base64")) {
            return Base64.getDecoder().decode(object.path(name + "_base64").asText());
        }
        return object.hasNonNull(name) ? object.path(name).asText().getBytes(StandardCharsets.UTF_8) : null;
    }

    private static void write(JsonGenerator out, String name, byte @Nullable [] value) throws IOException {
        String text = value == null ? null : ByteSlice.of(value).text();
        if (value != null && text == null) {
            out.writeBinaryField(name + "_base64", value);
        } else {
            out.writeStringField(name, text);
        }
    }
}
