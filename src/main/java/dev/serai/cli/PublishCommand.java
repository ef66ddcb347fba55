package dev.serai.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "publish",
        sortOptions = false,
        description = "Publishes the events in a file, in order. Exits with 1 if one is refused.",
        footer = {"%nExamples:", "  serai publish events.jsonl", "  jq -c '.[]' export.json | serai publish -"})
@SuppressWarnings("NullAway.Init")
final class PublishCommand implements Callable<Integer> {
    private static final int MOST_EVENTS = 500;
    private static final int MOST_CHARACTERS = 1 << 20;
    private static final int TRIES = 10;

    @Parameters(paramLabel = "FILE", description = "One event, an array or JSON Lines; - is standard input.")
    private Path file;

    @Option(names = "--atomic", description = "As one batch, of which all is stored or nothing.")
    private boolean atomic;

    @Mixin
    private Remote bus;

    @Mixin
    private Output out;

    private long published;
    private long refused;
    private long reportedAt = System.nanoTime();

    @Override
    public Integer call() throws IOException {
        boolean piped = file.toString().equals("-");
        if (!piped && (!Files.isReadable(file) || Files.isDirectory(file))) {
            throw new IllegalArgumentException("there is no file " + file + " to read");
        }
        try (InputStream bytes = piped ? System.in : Files.newInputStream(file)) {
            EventFile events = new EventFile(bytes);
            List<EventFile.Entry> group = new ArrayList<>();
            long characters = 0;
            for (EventFile.Entry event = events.next(); event != null; event = events.next()) {
                group.add(event);
                characters += event.json().length();
                if (!atomic && (group.size() == MOST_EVENTS || characters >= MOST_CHARACTERS)) {
                    send(group);
                    characters = 0;
                }
            }
            send(group);
        } finally {
            out.result(
                    JsonNodeFactory.instance
                            .objectNode()
                            .put("published", published)
                            .put("refused", refused),
                    published + " published" + (refused > 0 ? ", " + refused + " refused" : ""));
        }
        return refused > 0 ? 1 : 0;
    }

    /** Empties the list. */
    private void send(List<EventFile.Entry> group) {
        JsonNode results = group.isEmpty()
                ? NullNode.getInstance()
                : post(group.stream().map(EventFile.Entry::json).collect(Collectors.joining(",", "[", "]")))
                        .path("results");
        for (int i = 0; i < group.size(); i++) {
            if (results.path(i).has("detail")) {
                refused++;
                out.note("line " + group.get(i).line() + ": "
                        + results.get(i).get("detail").asText());
            } else {
                published++;
            }
        }
        group.clear();
        if (System.nanoTime() - reportedAt > TimeUnit.SECONDS.toNanos(2)) {
            reportedAt = System.nanoTime();
            out.note(published + " published so far");
        }
    }

    private JsonNode post(String batch) {
        for (int tries = 1; ; tries++) {
            try {
                return bus.call("POST", "/api/events/pub", atomic ? Map.of() : Map.of("atomic", "false"), batch);
            } catch (Remote.Refused e) {
                boolean passing = e.status == 429 || e.status == 503;
                if (!passing && e.problem.has("results")) {
                    return e.problem;
                }
                if (!passing || tries == TRIES) {
                    throw e;
                }
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }
}
