package dev.serai.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "dlq",
        description = "Lists, counts, shows, repairs and purges dead letters.",
        footer = {
            "%nExamples:",
            "  serai dlq list --subscription billing",
            "  serai dlq totals --since '2 hours'",
            "  serai dlq repair --subscription billing --jq '.data.total > 100' --dry-run"
        })
final class DlqCommand {
    private static final String PATH = "/api/dead-letters";
    private static final String REPAIRS = "/api/repairs";
    private static final long POLL_MILLIS = 1000;

    /** The options that select dead letters. */
    static final class SelectionOptions {
        @Option(names = "--id", paramLabel = "ID", description = "The id of one dead letter.")
        private @Nullable String id;

        @Option(
                names = "--subscription",
                paramLabel = "NAME",
                description = "Only the dead letters of this subscription.")
        private @Nullable String subscription;

        @Option(names = "--reason", paramLabel = "WHY", description = "The reason, such as retries-exhausted.")
        private @Nullable String reason;

        @Option(names = "--event", paramLabel = "ID", description = "The event's id.")
        private @Nullable String event;

        @Option(
                names = "--since",
                paramLabel = "WHEN",
                description = "Only the dead letters made at or after this time.")
        private @Nullable String since;

        @Option(names = "--until", paramLabel = "WHEN", description = "Only the dead letters made before this time.")
        private @Nullable String until;

        @Mixin
        private ConditionOptions conditions = new ConditionOptions();

        /** A bus that has no repair jobs also ignores most of the options, and would repair or delete more than was selected. */
        void checkUnderstoodBy(ApiClient bus) {
            if (Set.of("id", "subscription", "reason", "type", "eventId")
                    .containsAll(parameters().keySet())) {
                return;
            }
            try {
                bus.get(REPAIRS, Map.of());
            } catch (ApiClient.RefusedException e) {
                throw e.status == 404
                        ? new IllegalStateException(
                                "the bus is older than this command, and would ignore a part of the selection; upgrade the bus first",
                                e)
                        : e;
            }
        }

        /** Returns the selection as query parameters, followed by more parameters as alternating names and values. */
        Map<String, String> parameters(@Nullable Object... more) {
            Map<String, String> all = conditions.parameters();
            all.putAll(ApiClient.parameters(
                    "id",
                    id,
                    "subscription",
                    subscription,
                    "reason",
                    reason,
                    "eventId",
                    event,
                    "since",
                    since,
                    "until",
                    until));
            // The API takes an empty parameter as missing, so an unset variable in a script would select every dead
            // letter.
            if (all.containsValue("")) {
                throw new IllegalArgumentException("an option that selects dead letters must not be empty");
            }
            all.putAll(ApiClient.parameters(more));
            return all;
        }
    }

    @Command(description = "Lists dead letters, the oldest first.")
    void list(
            @Mixin SelectionOptions selection,
            @Option(names = "--limit", paramLabel = "N", description = "Default: 100.") @Nullable String limit,
            @Option(names = "--cursor", paramLabel = "C", description = "Continues a listing. Repeat the selection.")
                    @Nullable
                    String cursor,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        JsonNode listing = bus.get(PATH, selection.parameters("limit", limit, "cursor", cursor));
        out.table(
                listing,
                listing.path("items"),
                List.of(
                        new TableColumn("ID", "/id"),
                        new TableColumn("TIME", "/time"),
                        new TableColumn("SUBSCRIPTION", "/subscription"),
                        new TableColumn("EVENT", "/eventId"),
                        new TableColumn("REASON", "/reason"),
                        new TableColumn("ATTEMPTS", "/attempts"),
                        new TableColumn("CLAIMED", "/claimed"),
                        new TableColumn("DETAIL", "/detail")));
        out.note(describeListing(listing, cursor != null));
        if (listing.hasNonNull("next")) {
            out.cursorNote("There are more.", listing.get("next").asText());
        } else if (listing.path("more").asBoolean()) {
            out.note(
                    "There are more, and some may be older. To page through all of them in order, add --cursor start; each page then reads the whole queue.");
        }
        warnIfIncomplete(listing, out);
    }

    @Command(description = "Counts dead letters by subscription and reason. It reads the whole queue.")
    void totals(@Mixin SelectionOptions selection, @Mixin ApiClient bus, @Mixin Output out) {
        JsonNode totals = bus.get(PATH + "/totals", selection.parameters());
        out.table(
                totals,
                totals.path("items"),
                List.of(
                        new TableColumn("SUBSCRIPTION", "/subscription"),
                        new TableColumn("REASON", "/reason"),
                        new TableColumn("COUNT", "/count"),
                        new TableColumn("OLDEST", "/oldest"),
                        new TableColumn("NEWEST", "/newest")));
        out.note((totals.hasNonNull("incomplete") ? "At least " : "") + totals.path("total") + " in all.");
        warnIfIncomplete(totals, out);
    }

    @Command(description = "Prints one dead letter with its event.")
    void show(
            @Parameters(paramLabel = "ID", description = "The dead letter's id, as list shows it.") String id,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        out.json(bus.get(PATH + "/" + ApiClient.encode(id), Map.of()));
    }

    @Command(
            description =
                    "Sends the event of each dead letter to its own subscription again. The repair goes on if this command is stopped. Exits with 1 if a delivery fails, a dead letter is held or claimed by another repair, or the scan was incomplete.")
    int repair(
            @Mixin SelectionOptions selection,
            @Option(
                            names = "--to",
                            paramLabel = "NAME",
                            description = "The subscription for dead letters that name none.")
                    @Nullable
                    String to,
            @Option(names = "--dry-run", description = "Only counts the dead letters.") boolean dryRun,
            @Option(names = "--discard-unmatched", description = "Deletes every other dead letter of the namespace.")
                    boolean discard,
            @Option(names = "--detach", description = "Prints the repair's id and does not wait for the repair.")
                    boolean detach,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        selection.checkUnderstoodBy(bus);
        Map<String, String> parameters = selection.parameters("to", to, "dryRun", dryRun, "discardUnmatched", discard);
        if (detach) {
            JsonNode started = bus.call("POST", REPAIRS, parameters, null);
            out.result(started, started.path("id").asText());
            noteStart(started, out);
            return 0;
        }
        // One connection starts and follows the repair, because behind a load balancer a second one may reach another
        // instance.
        parameters.put("keepRunning", "true");
        return exitCodeOfRepair(runWithProgress("/repair", parameters, bus, out), out);
    }

    @Command(description = "Lists the repairs that this instance of the bus runs or has lately run.")
    void repairs(@Mixin ApiClient bus, @Mixin Output out) {
        JsonNode repairs = bus.get(REPAIRS, Map.of());
        out.table(
                repairs,
                repairs.path("items"),
                List.of(
                        new TableColumn("ID", "/id"),
                        new TableColumn("STARTED", "/started"),
                        new TableColumn("STATE", "/state"),
                        new TableColumn("DRY-RUN", "/dryRun"),
                        new TableColumn("MATCHED", "/matched"),
                        new TableColumn("REPAIRED", "/repaired"),
                        new TableColumn("FAILED", "/failed"),
                        new TableColumn("HELD", "/held"),
                        new TableColumn("SELECTION", "/selection")));
        out.note("This instance knows only the repairs that it has run itself since it started.");
    }

    @Command(description = "Prints the progress of a repair until it ends, and exits as repair does.")
    int follow(
            @Parameters(paramLabel = "ID", description = "The repair's id.") String id,
            @Mixin ApiClient bus,
            @Mixin Output out)
            throws InterruptedException {
        String path = REPAIRS + "/" + ApiClient.encode(id);
        JsonNode repair = bus.get(path, Map.of());
        while (isRunning(repair)) {
            out.note(describeCounts(repair) + " so far");
            Thread.sleep(POLL_MILLIS);
            repair = bus.get(path, Map.of());
        }
        printResult(repair, out);
        return exitCodeOfRepair(repair, out);
    }

    @Command(description = "Cancels a repair. The dead letters that it has not sent stay in the queue.")
    void cancel(
            @Parameters(paramLabel = "ID", description = "The repair's id.") String id,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        JsonNode repair = bus.call("POST", REPAIRS + "/" + ApiClient.encode(id) + "/cancel", Map.of(), null);
        out.result(
                repair,
                isRunning(repair)
                        ? "The repair ends once the deliveries under way have ended."
                        : "The repair has ended, and is " + repair.path("state").asText() + ".");
    }

    @Command(description = "Deletes dead letters for good, except those that a repair has claimed.")
    int purge(
            @Mixin SelectionOptions selection,
            @Option(names = "--all", description = "Required if no other option selects dead letters.") boolean all,
            @Option(names = "--dry-run", description = "Only counts the dead letters.") boolean dryRun,
            @Mixin ApiClient bus,
            @Mixin Output out) {
        if (!all && !dryRun && selection.parameters().isEmpty()) {
            throw new IllegalArgumentException("select some dead letters, or pass --all");
        }
        selection.checkUnderstoodBy(bus);
        return runWithProgress("/purge", selection.parameters("dryRun", dryRun), bus, out)
                        .hasNonNull("incomplete")
                ? 1
                : 0;
    }

    private static boolean isRunning(JsonNode repair) {
        return repair.path("state").asText().equals("running");
    }

    private static void noteStart(JsonNode repair, Output out) {
        String id = repair.path("id").asText();
        out.note("The repair goes on without this command. See it with 'serai dlq follow " + id
                + "', and stop it with 'serai dlq cancel " + id + "'.");
    }

    private static int exitCodeOfRepair(JsonNode repair, Output out) {
        if (repair.hasNonNull("whyHeld")) {
            out.note("Some dead letters stay as they were, because "
                    + repair.get("whyHeld").asText());
        }
        if (repair.hasNonNull("reason")) {
            out.note("The repair ended early, because " + repair.get("reason").asText());
        }
        return repair.hasNonNull("reason")
                        || repair.hasNonNull("incomplete")
                        || repair.path("failed").asLong() + repair.path("held").asLong() > 0
                ? 1
                : 0;
    }

    private static String describeListing(JsonNode listing, boolean afterCursor) {
        if (listing.path("items").isEmpty()) {
            return listing.hasNonNull("incomplete")
                    ? "It is unknown whether there are dead letters."
                    : afterCursor ? "No more dead letters." : "No dead letters.";
        }
        // Without its prefix PT, an ISO 8601 duration reads as 1h2m3s.
        String age = Duration.ofSeconds(listing.path("oldestSeconds").asLong())
                .toString()
                .substring(2)
                .toLowerCase(Locale.ROOT);
        return "The oldest of these is " + age + " old.";
    }

    /** Runs a repair or a purge, prints its progress and its result, and returns the final counts. */
    private static JsonNode runWithProgress(String path, Map<String, String> parameters, ApiClient bus, Output out) {
        AtomicBoolean announced = new AtomicBoolean();
        JsonNode counts = bus.stream("POST", PATH + path, parameters, null, line -> {
            if (isRunning(line) && !announced.getAndSet(true)) {
                noteStart(line, out);
            } else if (!line.has("done")) {
                out.note(describeCounts(line) + " so far");
            }
        });
        if (!counts.has("done")) {
            throw new IllegalStateException(
                    "the connection closed before the end; no dead letter is lost, so run the command again unless 'serai dlq repairs' shows it running");
        }
        printResult(counts, out);
        return counts;
    }

    private static void printResult(JsonNode counts, Output out) {
        out.result(counts, describeCounts(counts));
        warnIfIncomplete(counts, out);
    }

    private static String describeCounts(JsonNode counts) {
        return counts.propertyStream()
                .filter(count -> count.getValue().isNumber())
                .map(count -> count.getValue() + " " + count.getKey())
                .collect(Collectors.joining(", "));
    }

    private static void warnIfIncomplete(JsonNode result, Output out) {
        if (result.hasNonNull("incomplete")) {
            out.note("The scan was incomplete: " + result.get("incomplete").asText());
        }
    }
}
