package dev.serai.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        sortOptions = false,
        description = "Says what has become of an event in each subscription, and why.",
        footer = {"%nExample:", "  serai explain order-42 --since 7d"})
@SuppressWarnings("NullAway.Init")
final class ExplainCommand implements Runnable {
    @Parameters(
            paramLabel = "ID",
            description = "The event's id. Of several events with that id, the latest is explained.")
    private String id;

    @Option(names = "--source", paramLabel = "S", description = "The event's source.")
    private @Nullable String source;

    @Option(names = "--since", paramLabel = "WHEN", description = "How far to look back. Default: 1d.")
    private @Nullable String since;

    @Option(
            names = "--until",
            paramLabel = "WHEN",
            description = "Looks only at events that were stored before this time.")
    private @Nullable String until;

    @Mixin
    private ApiClient bus;

    @Mixin
    private Output out;

    @Override
    public void run() {
        JsonNode explanation = bus.get(
                "/api/events/explain",
                ApiClient.parameters("id", id, "source", source, "since", since, "until", until));
        out.note(
                explanation.has("origin")
                        ? explanation.at("/event/type").asText() + " was stored at "
                                + explanation.path("storedAt").asText() + " as "
                                + explanation.path("origin").asText()
                        : "The event was not found, so these outcomes come from its run records. "
                                + explanation.at("/searched/summary").asText());
        out.table(
                explanation,
                explanation.path("subscriptions"),
                List.of(
                        new TableColumn("SUBSCRIPTION", "/subscription"),
                        new TableColumn("OUTCOME", "/outcome"),
                        new TableColumn("ATTEMPTS", "/attempts"),
                        new TableColumn("REASON", "/reason")));
    }
}
