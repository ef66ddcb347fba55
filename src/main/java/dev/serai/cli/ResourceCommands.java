package dev.serai.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.serai.admin.ResourceAdmin;
import dev.serai.config.parse.ResourceDocument;
import dev.serai.json.SafeText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Commands on a running bus's resources, modelled on those of kubectl. */
final class ResourceCommands {
    private static final String PATH = "/api/resources/v1/";
    private static final int MAX_REQUEST_BYTES = 500_000;
    private static final String NAME_DESCRIPTION = "The subscription.";

    private ResourceCommands() {}

    @Command(
            name = "get",
            description = "Lists resources of one kind, or gets one.",
            footer = {
                "%nExamples:",
                "  serai get subscriptions -l team=payments",
                "  serai get subscription billing -o json"
            })
    static void get(
            @Parameters(index = "0", paramLabel = "KIND", description = "Such as subscriptions.") String kind,
            @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "The name of one resource.")
                    @Nullable
                    String name,
            @Option(
                            names = {"-l", "--selector"},
                            paramLabel = "LABELS",
                            description = "Such as team=payments,tier!=test.")
                    @Nullable
                    String selector,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        print(
                bus.get(
                        path(kind) + (name == null ? "" : "/" + ApiClient.encode(name)),
                        ApiClient.parameters("labelSelector", selector)),
                out);
    }

    @Command(
            name = "apply",
            description = "Creates or replaces the resources in a file or a folder.",
            footer = {"%nExample:", "  serai apply -f billing.yaml"})
    static void apply(
            @Option(
                            names = {"-f", "--filename"},
                            required = true,
                            paramLabel = "PATH",
                            description = "YAML or JSON; - is standard input.")
                    Path file,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        ArrayNode applied = JsonNodeFactory.instance.arrayNode();
        List<JsonNode> resources = (file.toString().equals("-")
                        ? List.of(ResourceDocument.read(file, System.in))
                        : ResourceDocument.read(List.of(file)))
                .stream().flatMap(document -> document.trees().stream()).toList();
        if (resources.stream()
                .anyMatch(resource -> resource.at("/metadata/name").asText().isEmpty())) {
            throw new IllegalArgumentException("each resource needs a kind and a metadata.name");
        }
        for (List<JsonNode> group : groups(resources)) {
            String kind = kind(group.get(0).path("kind").asText());
            bus.call(
                            "PUT",
                            path(kind),
                            ApiClient.parameters(
                                    "namespace",
                                    group.get(0).at("/metadata/namespace").textValue()),
                            group.stream()
                                    .map(JsonNode::toString)
                                    .collect(Collectors.joining(",", "{\"items\":[", "]}")))
                    .path("items")
                    .forEach(applied::add);
            group.forEach(resource ->
                    out.note(kind + " " + resource.at("/metadata/name").asText() + " applied"));
        }
        if (out.isJson()) {
            out.json(applied);
        }
    }

    @Command(
            name = "delete",
            description = "Deletes a resource that was applied. Deleting a subscription drops its backlog.",
            footer = {"%nExample:", "  serai delete subscription billing"})
    static void delete(
            @Parameters(index = "0", paramLabel = "KIND", description = "Such as subscription.") String kind,
            @Parameters(index = "1", paramLabel = "NAME", description = "The resource's name.") String name,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        JsonNode response = bus.call("DELETE", path(kind) + "/" + ApiClient.encode(name), Map.of(), null);
        out.result(
                response,
                name + " deleted"
                        + (response.has("result")
                                ? ". " + response.at("/result/message").asText()
                                : ""));
    }

    @Command(name = "pause", description = "Stops calling a subscription's subscriber. Its events wait in the log.")
    static void pause(
            @Parameters(paramLabel = "NAME", description = NAME_DESCRIPTION) String name,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        sendCommand(name, "pause", Map.of(), bus, out);
    }

    @Command(name = "resume", description = "Continues after a pause, or at the event that halted a subscription.")
    static void resume(
            @Parameters(paramLabel = "NAME", description = NAME_DESCRIPTION) String name,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        sendCommand(name, "resume", Map.of(), bus, out);
    }

    @Command(
            name = "skip",
            description =
                    "Drops the event that halted a subscription, or with --to its backlog. It leaves a run record.",
            footer = {"%nExamples:", "  serai skip billing --event order-42", "  serai skip billing --to end --dry-run"
            })
    static void skip(
            @Parameters(paramLabel = "NAME", description = NAME_DESCRIPTION) String name,
            @Option(
                            names = "--event",
                            paramLabel = "ID",
                            description = "The id or origin of the halted event. No other event is skipped.")
                    @Nullable
                    String event,
            @Option(names = "--to", paramLabel = "WHEN", description = "end, a time, or a duration back from now.")
                    @Nullable
                    String to,
            @Option(names = "--dry-run", description = "Only counts the records that --to would drop.") boolean dryRun,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        sendCommand(name, "skip", ApiClient.parameters("event", event, "to", to, "dryRun", dryRun), bus, out);
    }

    @Command(
            name = "rewind",
            description = "Moves a subscription back, so that it gets events again. It never moves forward.",
            footer = {
                "%nExamples:",
                "  serai rewind billing --since 1h",
                "  serai rewind billing --since '2030-01-31 09:00' --until '2030-01-31 09:20' --dry-run"
            })
    static void rewind(
            @Parameters(paramLabel = "NAME", description = NAME_DESCRIPTION) String name,
            @Option(names = "--since", paramLabel = "WHEN", description = "A time, or a duration back from now.")
                    @Nullable
                    String since,
            @Option(
                            names = "--offset",
                            paramLabel = "N",
                            description = "0 is the start. Any other record needs a log with one partition.")
                    @Nullable
                    String offset,
            @Option(
                            names = "--until",
                            paramLabel = "WHEN",
                            description =
                                    "Sends only the events before this time again, and then continues where the subscription stood.")
                    @Nullable
                    String until,
            @Option(names = "--dry-run", description = "Only counts the records that would be read again.")
                    boolean dryRun,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        sendCommand(
                name,
                "rewind",
                ApiClient.parameters("since", since, "offset", offset, "until", until, "dryRun", dryRun),
                bus,
                out);
    }

    /**
     * Splits the resources into requests. Resources of one kind and namespace share a request, because the bus checks its whole configuration
     * for each request. A kind comes before the kinds that can refer to it.
     */
    private static List<List<JsonNode>> groups(List<JsonNode> resources) {
        Function<JsonNode, Integer> rank = resource ->
                -ResourceAdmin.KINDS.indexOf(kind(resource.path("kind").asText()));
        Map<List<?>, List<JsonNode>> byKindAndNamespace = resources.stream()
                .sorted(Comparator.comparing(rank))
                .collect(Collectors.groupingBy(
                        resource -> List.of(rank.apply(resource), resource.at("/metadata/namespace")),
                        LinkedHashMap::new,
                        Collectors.toList()));
        List<List<JsonNode>> groups = new ArrayList<>();
        for (List<JsonNode> sameKindAndNamespace : byKindAndNamespace.values()) {
            long bytes = MAX_REQUEST_BYTES;
            for (JsonNode resource : sameKindAndNamespace) {
                int size = resource.toString().getBytes(UTF_8).length + 1;
                if (bytes + size > MAX_REQUEST_BYTES) {
                    groups.add(new ArrayList<>());
                    bytes = 0;
                }
                groups.get(groups.size() - 1).add(resource);
                bytes += size;
            }
        }
        return groups;
    }

    private static void sendCommand(
            String name, String verb, Map<String, String> parameters, ApiClient bus, Output out) {
        print(bus.call("POST", PATH + "subscriptions/" + ApiClient.encode(name) + "/" + verb, parameters, null), out);
    }

    private static void print(JsonNode response, Output out) {
        List<JsonNode> items =
                response.has("items") ? response.get("items").valueStream().toList() : List.of(response);
        List<TableColumn> columns = new ArrayList<>(List.of(new TableColumn("NAME", "/metadata/name")));
        columns.addAll(
                columnsOf(items.isEmpty() ? "" : items.get(0).path("kind").asText()));
        out.table(response, items, columns);
        if (items.isEmpty()) {
            out.note("No resources were found.");
        }
        items.stream()
                .filter(item -> item.at("/status/conflict").isTextual())
                .forEach(item -> out.note(
                        "The applied resource " + item.at("/metadata/name").asText() + " does not run: "
                                + item.at("/status/conflict").asText()));
        items.forEach(item -> item.at("/status/faults")
                .forEach(fault -> out.note(item.at("/metadata/name").asText()
                        + (fault.has("time") ? ", " + fault.get("time").asText() : "") + ": "
                        + fault.path("detail").asText())));
        JsonNode instances = response.at("/status/instances");
        if (instances.size() > 1) {
            instances.forEach(instance -> out.note(instance.path("name").asText() + ": "
                    + instance.path("state").asText() + " since "
                    + instance.path("since").asText()
                    + (instance.has("reason")
                            ? ", because " + instance.get("reason").asText()
                            : "")));
        }
        if (response.has("result")) {
            out.note(response.at("/result/message").asText());
        }
        for (JsonNode backlog : response.has("items") ? response.path("abandoned") : response.at("/status/abandoned")) {
            out.note("The removed subscription " + backlog.path("name").asText() + " has left "
                    + (backlog.hasNonNull("records") ? backlog.get("records") + " records" : "its backlog")
                    + " in the engine " + backlog.path("engine").asText()
                    + ". Declare it again, or see serai positions.");
        }
    }

    private static List<TableColumn> columnsOf(String kind) {
        return switch (kind) {
            case "Subscription" ->
                List.of(
                        new TableColumn("PHASE", "/status/phase"),
                        new TableColumn("STATE", "/status/state"),
                        new TableColumn("SINCE", "/status/since"),
                        new TableColumn("LAG", "/status/stream/lag"),
                        new TableColumn("LAG-SECONDS", "/status/stream/lagSeconds"),
                        new TableColumn("SUBSCRIBER", "/spec/subscriber/uri"),
                        new TableColumn("REASON", "/status/reason"));
            case "Gateway", "Broker" -> List.of(new TableColumn("HEALTH", "/status/healthStatus"));
            case "EventType" ->
                List.of(new TableColumn("TYPE", "/spec/type"), new TableColumn("DESCRIPTION", "/spec/description"));
            case "Engine", "Feed", "DeadLetterQueue" ->
                List.of(
                        new TableColumn("URI", "/spec/uri"),
                        new TableColumn("STATE", "/status/state"),
                        new TableColumn("SINCE", "/status/since"),
                        new TableColumn("REASON", "/status/reason"));
            case "Client" -> List.of(new TableColumn("ROLES", "/spec/roles"));
            default -> List.of(new TableColumn("URI", "/spec/uri"));
        };
    }

    private static String path(String typed) {
        return PATH + ResourceAdmin.plural(kind(typed));
    }

    /** Returns the one kind whose plural starts with the text that the user has typed. */
    private static String kind(String typed) {
        List<String> candidates = ResourceAdmin.KINDS.stream()
                .filter(kind -> ResourceAdmin.plural(kind).startsWith(typed.toLowerCase(Locale.ROOT)))
                .toList();
        if (candidates.size() != 1) {
            throw new IllegalArgumentException("the kind must be one of " + String.join(", ", ResourceAdmin.KINDS)
                    + ", not " + SafeText.quote(typed));
        }
        return candidates.get(0);
    }
}
