package dev.serai.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.engine.Position;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/**
 * Where a page of a search has ended. A cursor only narrows the positions that are read and grants nothing, so it needs no signature:
 * every record is still checked against the caller's namespace. Any instance can continue from it.
 *
 * @param conditionsHash tells a cursor of another search apart
 * @param range is fixed by the first page, so that a range such as the last hour does not move between pages
 * @param resumeAt about the time of the oldest hit so far. It only tells the next page where to look first.
 * @param ends for each partition by its {@link SearchHit#partitionKey}, the position from which all matches have been returned
 */
public record SearchCursor(
        int conditionsHash, SearchQuery.TimeRange range, Instant resumeAt, Map<String, Position> ends) {
    private static final int MAX_DECODED_BYTES = 1 << 20;
    private static final Pattern HEAD =
            Pattern.compile("1 (-?\\d{1,10}) (-?\\d{1,15}) (-?\\d{1,15}|end) (-?\\d{1,15})");
    private static final Pattern PARTITION = Pattern.compile("([\\d.+]{1,150}|end) (.+)");

    /** Throws an {@link IllegalArgumentException} unless the text is the cursor of a search with these conditions. */
    public static SearchCursor parse(String text, List<Condition> conditions) {
        SearchCursor cursor;
        try (InputStream in = new InflaterInputStream(
                new ByteArrayInputStream(Base64.getUrlDecoder().decode(text.strip())))) {
            cursor = read(new String(in.readNBytes(MAX_DECODED_BYTES), UTF_8).split("\n", -1));
        } catch (IOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("cursor must be the value of next in an earlier result of this search");
        }
        if (cursor.conditionsHash() != hash(conditions)) {
            throw new IllegalArgumentException(
                    "the cursor is from a search with other conditions; repeat the conditions of the first page");
        }
        return cursor;
    }

    /** Returns the cursor as text that is safe in a URL. It is compressed, because it lists every partition. */
    public String encode() {
        Instant until = range.until();
        StringBuilder lines = new StringBuilder("1 " + conditionsHash + " "
                + range.since().toEpochMilli() + " " + (until == null ? "end" : String.valueOf(until.toEpochMilli()))
                + " " + resumeAt.toEpochMilli());
        new TreeMap<>(ends)
                .forEach((partition, end) ->
                        lines.append('\n').append(end).append(' ').append(partition));
        try (InputStream in = new DeflaterInputStream(
                new ByteArrayInputStream(lines.toString().getBytes(UTF_8)))) {
            return Base64.getUrlEncoder().withoutPadding().encodeToString(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static int hash(List<Condition> conditions) {
        return conditions.stream().map(Condition::description).sorted().toList().hashCode();
    }

    private static SearchCursor read(String[] lines) {
        Matcher head = match(HEAD, lines[0]);
        Map<String, Position> ends = new HashMap<>();
        for (int i = 1; i < lines.length; i++) {
            Matcher partition = match(PARTITION, lines[i]);
            ends.put(partition.group(2), Position.parse(partition.group(1)));
        }
        return new SearchCursor(
                Integer.parseInt(head.group(1)),
                new SearchQuery.TimeRange(
                        time(head.group(2)), head.group(3).equals("end") ? null : time(head.group(3)), false),
                time(head.group(4)),
                ends);
    }

    private static Matcher match(Pattern pattern, String line) {
        Matcher matcher = pattern.matcher(line);
        if (!matcher.matches()) {
            throw new IllegalArgumentException("not a line of a cursor");
        }
        return matcher;
    }

    private static Instant time(String millis) {
        return Instant.ofEpochMilli(Long.parseLong(millis));
    }
}
