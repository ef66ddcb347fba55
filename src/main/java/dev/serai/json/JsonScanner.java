package dev.serai.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/**
 * Scans JSON without building a tree. Values are returned as slices of the input, so payloads keep their exact bytes.
 */
public final class JsonScanner {
    /** The depth at which scanning stops, which bounds the parser's own memory. It is more than any setting allows. */
    public static final int MAX_DEPTH = 10_000;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            // Offsets are only known for UTF-8, which is all that the CloudEvents JSON format allows.
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private JsonScanner() {}

    public static JsonParser parser(ByteSlice text) throws IOException {
        return FACTORY.createParser(text.array(), text.offset(), text.length());
    }

    public static JsonGenerator generator(OutputStream out) throws IOException {
        return FACTORY.createGenerator(out);
    }

    /**
     * Skips the parser's current value, and returns that value's JSON text as a slice of {@code input}.
     *
     * @throws InvalidJsonException if the value nests deeper than {@code maxDepth}
     */
    public static ByteSlice sliceValue(JsonParser parser, ByteSlice input, int maxDepth) throws IOException {
        int start = (int) parser.currentTokenLocation().getByteOffset();
        if (skipValue(parser, maxDepth) > maxDepth) {
            throw InvalidJsonException.tooDeep(maxDepth);
        }
        parser.finishToken();
        int end = (int) parser.currentLocation().getByteOffset();
        return new ByteSlice(input.array(), input.offset() + start, end - start);
    }

    /**
     * Returns how deep the text nests, or -1 if the text is not exactly one JSON value. Counting stops past
     * {@link #MAX_DEPTH}.
     */
    public static int depth(ByteSlice text) {
        try (JsonParser parser = parser(text)) {
            if (parser.nextToken() == null) {
                return -1;
            }
            int depth = skipValue(parser, MAX_DEPTH);
            return (depth > MAX_DEPTH || parser.nextToken() == null) && text.isUtf8() ? depth : -1;
        } catch (IOException notJson) {
            return -1;
        }
    }

    /** Returns the value of a JSON string literal, without its quotes and escapes. */
    public static String decodeString(ByteSlice json) {
        try (JsonParser parser = parser(json)) {
            parser.nextToken();
            return parser.getText();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static boolean isWhitespace(byte b) {
        return b == ' ' || b == '\n' || b == '\r' || b == '\t';
    }

    /** Returns the body without its leading UTF-8 byte-order mark, if it has one. */
    public static ByteSlice withoutByteOrderMark(byte[] body) {
        boolean hasMark =
                body.length >= 3 && body[0] == (byte) 0xEF && body[1] == (byte) 0xBB && body[2] == (byte) 0xBF;
        return hasMark ? new ByteSlice(body, 3, body.length - 3) : ByteSlice.of(body);
    }

    /** Throws an {@link InvalidJsonException} unless the text is UTF-8. Jackson lets overlong forms and code points past U+10FFFF pass. */
    public static void expectUtf8(ByteSlice text) {
        if (!text.isUtf8()) {
            throw new InvalidJsonException(InvalidJsonException.Kind.SYNTAX, "the text is not valid UTF-8");
        }
    }

    /** Throws an {@link InvalidJsonException} if the parser has another token. */
    public static void expectEnd(JsonParser parser) throws IOException {
        if (parser.nextToken() != null) {
            throw new InvalidJsonException(
                    InvalidJsonException.Kind.TRAILING_CONTENT, "more follows the first JSON value");
        }
    }

    /** Skips the current value and returns its depth. Stops early once the depth exceeds {@code maxDepth}. */
    private static int skipValue(JsonParser parser, int maxDepth) throws IOException {
        int depth = 0;
        int reachedDepth = 0;
        for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
            if (token.isStructStart()) {
                reachedDepth = Math.max(reachedDepth, ++depth);
            } else if (token.isStructEnd()) {
                depth--;
            }
            if (depth == 0 || reachedDepth > maxDepth) {
                return reachedDepth;
            }
        }
    }
}
