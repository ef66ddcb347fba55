package dev.serai.subscriber;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.serai.config.model.SubscriberSpec;
import dev.serai.event.Header;
import dev.serai.event.HopCount;
import dev.serai.event.MediaTypes;
import dev.serai.event.TraceContext;
import dev.serai.json.ByteSlice;
import dev.serai.tracing.TraceSpan;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The part of an HTTP request that depends only on the event, so that subscriptions can share it.
 *
 * @param head the header lines, with the blank line that ends them
 * @param next the same event in another content mode, or null
 */
@SuppressWarnings("ArrayRecordComponent")
public record EncodedRequest(
        SubscriberSpec.Mode mode,
        byte[] head,
        ByteSlice body,
        @Nullable EncodedRequest next) {
    private static final List<Header> BATCH_HEADERS = List.of(Header.of("content-type", MediaTypes.BATCH));
    private static final byte[] CONTENT_LENGTH = "content-length: ".getBytes(US_ASCII);
    private static final List<byte[]> HOP_HEADERS = IntStream.rangeClosed(0, HopCount.MAX)
            .mapToObj(hops -> (HopCount.HEADER + ": " + hops + "\r\n"
                            + (hops == HopCount.MAX ? HopCount.LAST_HOP_HEADER + ": true\r\n" : ""))
                    .getBytes(US_ASCII))
            .toList();
    private static final short COLON_SPACE = (':' << 8) | ' ';
    private static final short LINE_END = ('\r' << 8) | '\n';

    /** Returns the request for a batch. Its hop count is the highest of its events. */
    public static EncodedRequest batch(List<EncodedEvent> events) {
        int size = 1;
        int hops = 0;
        for (EncodedEvent encoded : events) {
            size += encoded.structured().length + 1;
            hops = Math.max(hops, HopCount.of(encoded.event()));
        }
        ByteBuffer array = ByteBuffer.allocate(size);
        events.forEach(
                encoded -> array.put((byte) (array.position() == 0 ? '[' : ',')).put(encoded.structured()));
        return of(
                SubscriberSpec.Mode.BATCH,
                new EncodedEvent.Content(
                        BATCH_HEADERS, ByteSlice.of(array.put((byte) ']').array())),
                hops,
                null);
    }

    /** Returns the request with the span's trace headers in place of the event's, or this request if the span is null. The body is shared. */
    public EncodedRequest withSpan(@Nullable TraceSpan span) {
        if (span == null) {
            return this;
        }
        StringBuilder lines = new StringBuilder();
        for (Header header : span.headers()) {
            lines.append(header.name())
                    .append(": ")
                    .append(new String(requireNonNull(header.value()), ISO_8859_1))
                    .append("\r\n");
        }
        new String(head, ISO_8859_1)
                .lines()
                .filter(line ->
                        !line.startsWith(TraceContext.PARENT + ":") && !line.startsWith(TraceContext.STATE + ":"))
                .forEach(line -> lines.append(line).append("\r\n"));
        return new EncodedRequest(mode, lines.toString().getBytes(ISO_8859_1), body, null);
    }

    /** Encodes the content. Headers are written unescaped, because the binding has already made every name and value safe. */
    static EncodedRequest of(
            SubscriberSpec.Mode mode, EncodedEvent.Content content, int hops, @Nullable EncodedRequest next) {
        ByteSlice body = requireNonNull(content.body());
        byte[] length = Integer.toString(body.length()).getBytes(US_ASCII);
        byte[] hopHeader = HOP_HEADERS.get(Math.min(hops, HopCount.MAX));
        int size = CONTENT_LENGTH.length + length.length + hopHeader.length + 4;
        for (Header header : content.headers()) {
            size += header.name().length() + requireNonNull(header.value()).length + 4;
        }
        ByteBuffer head = ByteBuffer.allocate(size)
                .put(CONTENT_LENGTH)
                .put(length)
                .putShort(LINE_END)
                .put(hopHeader);
        for (Header header : content.headers()) {
            head.put(header.name().getBytes(ISO_8859_1))
                    .putShort(COLON_SPACE)
                    .put(requireNonNull(header.value()))
                    .putShort(LINE_END);
        }
        return new EncodedRequest(mode, head.putShort(LINE_END).array(), body, next);
    }
}
