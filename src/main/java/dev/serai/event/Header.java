package dev.serai.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** One transport header, as the bytes that were sent. Kafka allows a null value. */
@SuppressWarnings("ArrayRecordComponent")
public record Header(String name, byte @Nullable [] value) {
    public static Header of(String name, String value) {
        return new Header(name, value.getBytes(UTF_8));
    }
}
