package dev.serai.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ValueNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.serai.json.InvalidJsonException.Kind;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Parses JSON into trees, and writes trees. Numbers are exact, and numbers with the same value, such as 1 and 1.0, give
 * equal nodes.
 */
public final class JsonTrees {
    /** The deepest nesting that is parsed into a tree. */
    public static final int MAX_DEPTH = 5_000;

    /** Arithmetic on a number such as 1e999999999 would take minutes. */
    private static final int MAX_EXPONENT = 1000;

    private static final JsonNodeFactory NODES = new JsonNodeFactory() {
        private static final long serialVersionUID = 1;

        @Override
        public ValueNode numberNode(BigDecimal written) {
            // Stripping zeros would overflow an exponent that is near the end of its range.
            boolean extreme = written.signum() != 0
                    && Math.abs((long) written.scale()) > (long) MAX_EXPONENT + written.precision();
            BigDecimal value = extreme ? written : written.stripTrailingZeros();
            if (Math.abs((long) value.scale()) > MAX_EXPONENT) {
                throw new NumberFormatException("a number's exponent may be at most " + MAX_EXPONENT);
            }
            if (value.scale() > 0) {
                return super.numberNode(value);
            }
            BigInteger whole = value.toBigInteger();
            return whole.bitLength() < Integer.SIZE
                    ? numberNode(whole.intValue())
                    : whole.bitLength() < Long.SIZE ? numberNode(whole.longValue()) : numberNode(whole);
        }
    };

    /**
     * Duplicate keys are refused, because a subscriber might read a different value from the one that Serai checked.
     */
    private static final ObjectMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .disable(JsonFactory.Feature.CHARSET_DETECTION)
                    .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .build())
            .nodeFactory(NODES)
            .enable(
                    DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
                    DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
            .build();

    private JsonTrees() {}

    /** Parses exactly one JSON value, or throws an {@link InvalidJsonException} that says why it cannot. */
    public static JsonNode parse(ByteSlice bytes) {
        JsonScanner.expectUtf8(bytes);
        try (JsonParser parser = JSON.createParser(bytes.array(), bytes.offset(), bytes.length())) {
            JsonNode tree = readTree(parser);
            JsonScanner.expectEnd(parser);
            return tree;
        } catch (StreamConstraintsException e) {
            throw new InvalidJsonException(Kind.BEYOND_PARSER_LIMITS, JsonErrors.describe(e, bytes));
        } catch (JsonProcessingException e) {
            throw new InvalidJsonException(Kind.SYNTAX, JsonErrors.describe(e, bytes));
        } catch (NumberFormatException e) {
            throw new InvalidJsonException(Kind.BEYOND_PARSER_LIMITS, SafeText.of(e));
        } catch (IOException e) {
            throw new InvalidJsonException(Kind.SYNTAX, SafeText.of(e));
        }
    }

    /** Parses a whole document, which may start with a byte-order mark. */
    public static JsonNode parse(byte[] document) {
        return parse(JsonScanner.withoutByteOrderMark(document));
    }

    private static JsonNode readTree(JsonParser parser) throws IOException {
        if (parser.nextToken() == null) {
            throw new InvalidJsonException(Kind.SYNTAX, "the input is empty");
        }
        try {
            return JSON.readTree(parser);
        } catch (MismatchedInputException e) {
            // Any JSON value fits a tree, so the only possible mismatch is a duplicate key.
            throw new InvalidJsonException(
                    Kind.SYNTAX, "Duplicate field " + SafeText.quote(String.valueOf(parser.currentName())));
        }
    }

    /**
     * Returns JSON text as a value that a tree writes unparsed. Line ends become spaces, so the output stays on one
     * line.
     */
    public static RawValue raw(byte[] json) {
        return new RawValue(new String(json, UTF_8).replace('\n', ' ').replace('\r', ' '));
    }

    /**
     * Returns the value as JSON in printable ASCII. That text is also valid YAML, which allows fewer characters than
     * JSON does.
     */
    public static String ascii(JsonNode value) {
        try {
            return JSON.writer()
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(value)
                    .replace("\u007f", "\\u007f");
        } catch (JsonProcessingException e) {
            throw new InvalidJsonException(Kind.BEYOND_PARSER_LIMITS, SafeText.of(e));
        }
    }

    /**
     * Returns the value's canonical JSON, laid out as in RFC 8785: sorted keys, no white space, and the shortest form
     * of numbers and escapes.
     */
    public static byte[] canonical(JsonNode value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = JSON.createGenerator(text)) {
            writeCanonical(value, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString().getBytes(UTF_8);
    }

    private static void writeCanonical(JsonNode value, JsonGenerator out) throws IOException {
        if (value.isObject()) {
            out.writeStartObject();
            List<Map.Entry<String, JsonNode>> members = new ArrayList<>(value.properties());
            members.sort(Map.Entry.comparingByKey());
            for (Map.Entry<String, JsonNode> member : members) {
                out.writeFieldName(member.getKey());
                writeCanonical(member.getValue(), out);
            }
            out.writeEndObject();
        } else if (value.isArray()) {
            out.writeStartArray();
            for (JsonNode element : value) {
                writeCanonical(element, out);
            }
            out.writeEndArray();
        } else if (value.isTextual()) {
            out.writeString(value.textValue());
        } else if (value.isNumber()) {
            BigDecimal number = value.decimalValue().stripTrailingZeros();
            int digits = number.precision() - number.scale();
            out.writeNumber(
                    digits > -6 && digits <= 21
                            ? number.toPlainString()
                            : number.toString().replace('E', 'e'));
        } else {
            out.writeTree(value);
        }
    }
}
