package dev.serai.http.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.DeadLetterAdmin;
import dev.serai.admin.DeadLetterPurge;
import dev.serai.admin.DeadLetterRepair;
import dev.serai.admin.DeadLetterSummary;
import dev.serai.admin.ParsedDeadLetter;
import dev.serai.admin.RepairJob;
import dev.serai.admin.ScanCoverage;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.event.RawRecord;
import dev.serai.event.StructuredFormat;
import dev.serai.json.JsonTrees;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/** Renders dead letters, and the counts of repairs and purges, as the API returns them. */
public final class DeadLetterJson {
    private DeadLetterJson() {}

    /** Returns the summary together with the event, or with the record if the body cannot be decoded. */
    public static ObjectNode withBody(ParsedDeadLetter parsed) {
        ObjectNode json = summary(parsed.summary());
        if (parsed.event() != null) {
            return json.putRawValue("event", JsonTrees.raw(StructuredFormat.writeExact(parsed.event())));
        }
        RawRecord foreign = parsed.foreignRecord();
        // Serai's own dead letter for an undecodable record already has the record's description as its body.
        return json.putRawValue(
                "record", JsonTrees.raw(foreign == null ? parsed.deadLetter().body() : DeadLetter.describe(foreign)));
    }

    private static ObjectNode summary(DeadLetterSummary summary) {
        Failure failure = summary.failure();
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", summary.id())
                .put("time", summary.time().toString())
                .put("subscription", summary.subscription())
                .put("reason", failure.reason().label())
                .put("detail", failure.detail())
                .put("attempts", failure.attempts())
                .put("status", failure.status())
                .put("excerpt", failure.excerpt())
                .put("origin", summary.origin())
                .put("claimed", summary.claimed());
        if (summary.eventId() != null) {
            json.put("eventId", summary.eventId()).put("type", summary.eventType());
        }
        return json;
    }

    static ObjectNode listing(DeadLetterAdmin.Page<DeadLetterSummary> listing, Instant now) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("more", listing.truncated())
                .put("next", listing.next())
                .put("incomplete", listing.whyIncomplete());
        listing.items().stream()
                .findFirst()
                .ifPresent(first -> json.put(
                        "oldestSeconds", Duration.between(first.time(), now).toSeconds()));
        json.putArray("items")
                .addAll(listing.items().stream().map(DeadLetterJson::summary).toList());
        return json;
    }

    static ObjectNode totals(DeadLetterAdmin.Totals totals) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put(
                        "total",
                        totals.items().stream()
                                .mapToLong(DeadLetterAdmin.Total::count)
                                .sum())
                .put("incomplete", totals.whyIncomplete());
        ArrayNode items = json.putArray("items");
        totals.items()
                .forEach(total -> items.addObject()
                        .put("subscription", total.subscription())
                        .put("reason", total.reason().label())
                        .put("count", total.count())
                        .put("oldest", total.oldest().toString())
                        .put("newest", total.newest().toString()));
        return json;
    }

    static ObjectNode repairs(List<RepairJob> jobs) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.putArray("items")
                .addAll(jobs.stream().map(job -> repair(job.status())).toList());
        return json;
    }

    static ObjectNode repair(RepairJob.Status status) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", status.id())
                .put("state", status.state().label())
                .put("reason", status.reason())
                .put("startedBy", status.caller())
                .put("selection", status.selection())
                .put("dryRun", status.dryRun())
                .put("started", status.started().toString())
                .put("ended", Objects.toString(status.ended(), null))
                .setAll(repairCounts(status.counts()));
        DeadLetterRepair.Result result = status.result();
        return result == null ? json : asLastLine(json, result.coverage()).put("whyHeld", result.whyHeld());
    }

    private static ObjectNode repairCounts(DeadLetterRepair.Counts counts) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("scanned", counts.scanned())
                .put("matched", counts.matched())
                .put("repaired", counts.repaired())
                .put("failed", counts.failed())
                .put("held", counts.held())
                .put("filtered", counts.filtered())
                .put("unmatched", counts.unmatched())
                .put("discarded", counts.discarded());
    }

    static ObjectNode purgeCounts(DeadLetterPurge.Counts counts) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("scanned", counts.scanned())
                .put("matched", counts.matched())
                .put("deleted", counts.deleted());
    }

    static ObjectNode purgeResult(DeadLetterPurge.Result result) {
        return asLastLine(purgeCounts(result.counts()), result.coverage());
    }

    private static ObjectNode asLastLine(ObjectNode counts, ScanCoverage coverage) {
        return counts.put("claimed", coverage.claimedByOthers())
                .put("done", true)
                .put("incomplete", coverage.whyIncomplete());
    }
}
