package dev.serai.delivery.subscriber;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.serai.event.Header;
import dev.serai.event.Slice;
import java.nio.ByteBuffer;

/** The part of a request that depends on the event alone: its headers with the blank line after them, and its body. */
@SuppressWarnings("ArrayRecordComponent")
record HttpForm(byte[] head, Slice body) {
    private static final byte[] LENGTH = "content-length: ".getBytes(US_ASCII);
    private static final short COLON_SPACE = (':' << 8) | ' ';
    private static final short LINE_END = ('\r' << 8) | '\n';

    /** The binding has made every name and value safe to write as it stands. */
    static HttpForm of(Parcel.Content content) {
        Slice body = requireNonNull(content.body());
        byte[] length = Integer.toString(body.length()).getBytes(US_ASCII);
        int size = LENGTH.length + length.length + 4;
        for (Header header : content.headers()) {
            size += header.name().length() + requireNonNull(header.value()).length + 4;
        }
        ByteBuffer head = ByteBuffer.allocate(size).put(LENGTH).put(length).putShort(LINE_END);
        for (Header header : content.headers()) {
            head.put(header.name().getBytes(ISO_8859_1))
                    .putShort(COLON_SPACE)
                    .put(requireNonNull(header.value()))
                    .putShort(LINE_END);
        }
        return new HttpForm(head.putShort(LINE_END).array(), body);
    }
}
