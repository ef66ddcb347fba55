package dev.serai.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Base64;

/** A place in the order of dead letters, which is by time and then by id. It stays valid when its dead letter is deleted, and grants no access. */
record DeadLetterCursor(Instant time, String id) implements Comparable<DeadLetterCursor> {

    static DeadLetterCursor of(ParsedDeadLetter parsed) {
        return new DeadLetterCursor(parsed.deadLetter().time(), parsed.id());
    }

    /** Throws an {@link IllegalArgumentException} unless the text comes from {@link #encode}. */
    static DeadLetterCursor parse(String text) {
        try {
            String[] timeAndId = new String(Base64.getUrlDecoder().decode(text.strip()), UTF_8).split(" ", 2);
            return new DeadLetterCursor(Instant.parse(timeAndId[0]), timeAndId.length < 2 ? "" : timeAndId[1]);
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new IllegalArgumentException("cursor must be start, or the value of next in an earlier listing", e);
        }
    }

    String encode() {
        return Base64.getUrlEncoder().withoutPadding().encodeToString((time + " " + id).getBytes(UTF_8));
    }

    @Override
    public int compareTo(DeadLetterCursor other) {
        int order = time.compareTo(other.time);
        return order != 0 ? order : id.compareTo(other.id);
    }
}
