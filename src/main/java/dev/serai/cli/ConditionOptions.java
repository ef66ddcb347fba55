package dev.serai.cli;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select records and dead letters by their content. */
final class ConditionOptions {
    @Option(
            names = "--type",
            paramLabel = "T",
            description = "The event's type. A trailing * makes a prefix, here and in the next four options.")
    private @Nullable String type;

    @Option(names = "--source", paramLabel = "S", description = "The event's source.")
    private @Nullable String source;

    @Option(names = "--subject", paramLabel = "S", description = "The event's subject.")
    private @Nullable String subject;

    @Option(names = "--correlation", paramLabel = "ID", description = "The event's correlationid.")
    private @Nullable String correlation;

    @Option(names = "--causation", paramLabel = "ID", description = "The event's causationid.")
    private @Nullable String causation;

    @Option(names = "--sql", paramLabel = "EXPR", description = "A CESQL expression.")
    private @Nullable String sql;

    @Option(
            names = "--jq",
            paramLabel = "EXPR",
            description = "A jq condition. The content of a record that is not an event is under .data.")
    private @Nullable String jq;

    @Option(
            names = "--filter",
            paramLabel = "YAML",
            description = "The fields types, partition, filter and filters of a subscription.")
    private @Nullable String filter;

    @Option(names = "--key", paramLabel = "K", description = "The record's key. A * at either end stands for any text.")
    private @Nullable String key;

    @Option(
            names = "--header",
            paramLabel = "NAME=V",
            description = "A header of the record. A * at either end of V stands for any text.")
    private @Nullable String header;

    @Option(names = "--text", paramLabel = "TEXT", description = "Text that the data contains, in any case.")
    private @Nullable String text;

    Map<String, String> parameters() {
        return ApiClient.parameters(
                "type",
                type,
                "source",
                source,
                "subject",
                subject,
                "correlation",
                correlation,
                "causation",
                causation,
                "sql",
                sql,
                "jq",
                jq,
                "filter",
                filter,
                "key",
                key,
                "header",
                header,
                "text",
                text);
    }
}
