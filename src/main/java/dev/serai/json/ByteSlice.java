package dev.serai.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of bytes in an array that is never modified, so that payloads can be passed on without copying. */
public final class ByteSlice {
    private final byte[] array;
    private final int offset;
    private final int length;

    public ByteSlice(byte[] array, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, array.length);
        this.array = array;
        this.offset = offset;
        this.length = length;
    }

    public static ByteSlice of(byte[] array) {
        return new ByteSlice(array, 0, array.length);
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    public byte at(int index) {
        return array[offset + index];
    }

    /**
     * Returns the bytes as an array of their exact length. If the slice covers the whole backing array, that array is
     * returned without a copy.
     */
    public byte[] bytes() {
        return length == array.length ? array : Arrays.copyOfRange(array, offset, offset + length);
    }

    /** Returns whether the bytes are valid UTF-8. */
    public boolean isUtf8() {
        int highBits = 0;
        for (int i = offset; i < offset + length; i++) {
            highBits |= array[i];
        }
        return highBits >= 0 || text() != null;
    }

    /** Returns the bytes as text, or null if they are not valid UTF-8. */
    public @Nullable String text() {
        String text = new String(array, offset, length, UTF_8);
        // The decoder replaces invalid bytes with U+FFFD, so only text that contains U+FFFD needs the exact check.
        return text.indexOf(0xFFFD) < 0 || Arrays.equals(text.getBytes(UTF_8), bytes()) ? text : null;
    }
}
