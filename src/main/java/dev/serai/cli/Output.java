package dev.serai.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.serai.json.SafeText;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Prints tables for people and JSON for programs. Control characters are escaped, so that an event cannot send commands to a terminal. */
@SuppressWarnings("NullAway.Init")
final class Output {
    enum Format {
        TABLE,
        JSON
    }

    /** Keeps numbers as they were written, and accepts any depth that a bus can send. */
    static final ObjectMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(20_000)
                            .maxNumberLength(1 << 20)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** The control characters and direction marks that JSON does not require to be escaped. */
    private static final Pattern UNSAFE = Pattern.compile("[\\x7f-\\x9f\\u200b-\\u200f\\u2028-\\u202e\\u2066-\\u2069]");

    private static final int MAX_CELL_LENGTH = 70;
    private static final int MAX_LAST_CELL_LENGTH = 300;
    static final int MAX_LINE_LENGTH = 2000;

    @Spec
    private CommandSpec command;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "table or json. Default: table.")
    private Format format = Format.TABLE;

    /** Returns the tree as a client of the API would receive it, so that the raw JSON inside it can be navigated. */
    static JsonNode reparse(JsonNode rendered) {
        try {
            return JSON.readTree(rendered.toString());
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isJson() {
        return format == Format.JSON;
    }

    /** Prints the whole response as JSON, or else a table with a row for each item. An empty table is not printed. */
    void table(JsonNode response, Iterable<JsonNode> items, List<TableColumn> columns) {
        if (isJson()) {
            json(response);
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(columns.stream().map(TableColumn::heading).toList());
        items.forEach(item -> rows.add(cells(item, columns)));
        if (rows.size() == 1) {
            return;
        }
        int[] widths = IntStream.range(0, columns.size())
                .map(i ->
                        rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0))
                .toArray();
        for (List<String> row : rows) {
            print(IntStream.range(0, widths.length)
                    .mapToObj(
                            i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
                    .collect(Collectors.joining("  "))
                    .stripTrailing());
        }
    }

    /** Prints one item of a stream on one line. */
    void row(JsonNode item, List<TableColumn> columns) {
        print(isJson() ? escapeUnsafe(item.toString()) : String.join("  ", cells(item, columns)));
    }

    void json(JsonNode value) {
        print(escapeUnsafe(value.toPrettyString()));
    }

    /** Prints the whole response as JSON, or else the sentence. */
    void result(JsonNode response, String sentence) {
        if (isJson()) {
            json(response);
        } else {
            print(SafeText.of(sentence, MAX_LINE_LENGTH));
        }
    }

    /** Prints a remark to standard error, so that the remark is not part of the result. */
    void note(String text) {
        command.commandLine().getErr().println(SafeText.of(text, MAX_LINE_LENGTH));
        command.commandLine().getErr().flush();
    }

    /** Says how to get the next page. The cursor is not shortened. */
    void cursorNote(String sentence, String cursor) {
        command.commandLine()
                .getErr()
                .println(sentence + " For the next page, add --cursor " + SafeText.of(cursor, cursor.length()));
        command.commandLine().getErr().flush();
    }

    private void print(String line) {
        PrintWriter out = command.commandLine().getOut();
        out.println(line);
        if (out.checkError() || System.out.checkError()) {
            throw new IllegalStateException("standard output is closed");
        }
    }

    private static List<String> cells(JsonNode item, List<TableColumn> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> {
                    JsonNode value = item.at(columns.get(i).pointer());
                    return value.isMissingNode() || value.isNull()
                            ? "-"
                            : SafeText.of(
                                    value.isValueNode() ? value.asText() : value.toString(),
                                    i == columns.size() - 1 ? MAX_LAST_CELL_LENGTH : MAX_CELL_LENGTH);
                })
                .toList();
    }

    private static String escapeUnsafe(String json) {
        return UNSAFE.matcher(json)
                .replaceAll(
                        match -> String.format("\\\\u%04x", (int) match.group().charAt(0)));
    }
}
