package dev.serai.http.api;

import dev.serai.admin.AdminContext;
import dev.serai.admin.DeadLetterAdmin;
import dev.serai.admin.DeadLetterPurge;
import dev.serai.admin.DeadLetterSelection;
import dev.serai.admin.ParsedDeadLetter;
import dev.serai.config.model.ClientSpec;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.stream.Stream;

/** The operations that read and purge dead letters. A purge streams its counts, and stops if its caller disconnects. */
record DeadLetterOperations(AdminContext bus) {
    static final String PATH = "/api/dead-letters";
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 5000;

    static final List<QueryParameter> SELECTION = Stream.concat(
                    Stream.of(
                            QueryParameter.text("id", "The id of one dead letter"),
                            QueryParameter.text("subscription", "The name of the subscription"),
                            QueryParameter.text("reason", "The reason for the dead letter, such as retries-exhausted"),
                            QueryParameter.text("eventId", "The event's id"),
                            QueryParameter.time("since", "Only the dead letters that were made at or after this time"),
                            QueryParameter.time("until", "Only the dead letters that were made before this time"),
                            QueryParameter.ZONE),
                    EventOperations.CONDITIONS.stream()
                            .filter(parameter -> !parameter.name().equals("id")))
            .toList();
    static final QueryParameter DRY_RUN = QueryParameter.flag("dryRun", "Only counts the dead letters");

    List<ApiOperation> all() {
        return List.of(
                new ApiOperation(
                        OperationSpec.of(
                                        "listDeadLetters",
                                        HttpMethod.GET,
                                        PATH,
                                        ClientSpec.Role.READ,
                                        "Lists dead letters, the oldest first")
                                .query(SELECTION)
                                .query(QueryParameter.integer(
                                        "limit", "From 1 to " + MAX_LIMIT + "; " + DEFAULT_LIMIT + " by default"))
                                .query(
                                        QueryParameter.text(
                                                "cursor",
                                                "The value of next in the previous page, or start for the first page. Without a cursor, a long queue in SQS gives some dead letters and no next"))
                                .returnsJson(200, "The dead letters, without their bodies", "DeadLetterList"),
                        this::list),
                new ApiOperation(
                        OperationSpec.of(
                                        "countDeadLetters",
                                        HttpMethod.GET,
                                        PATH + "/totals",
                                        ClientSpec.Role.READ,
                                        "Counts dead letters by subscription and reason")
                                .query(SELECTION)
                                .returnsJson(200, "The totals, the largest first", "DeadLetterTotals"),
                        call -> call.reply(
                                200, DeadLetterJson.totals(admin(call).totals(selection(call))))),
                new ApiOperation(
                        OperationSpec.of(
                                        "purgeDeadLetters",
                                        HttpMethod.POST,
                                        PATH + "/purge",
                                        ClientSpec.Role.ADMIN,
                                        "Deletes dead letters")
                                .query(SELECTION)
                                .query(DRY_RUN)
                                .returnsJsonLines(
                                        "The counts so far, about twice a second, and then the final counts",
                                        "PurgeLine"),
                        this::purge),
                new ApiOperation(
                        OperationSpec.of(
                                        "getDeadLetter",
                                        HttpMethod.GET,
                                        PATH + "/{id}",
                                        ClientSpec.Role.READ,
                                        "Gets a dead letter with its event")
                                .returnsJson(200, "The dead letter", "DeadLetter"),
                        call -> call.reply(
                                200, DeadLetterJson.withBody(admin(call).get(call.pathParameter("id"))))));
    }

    private void list(ApiCall call) {
        call.reply(
                200,
                DeadLetterJson.listing(
                        admin(call)
                                .list(
                                        selection(call),
                                        call.positiveInt("limit", DEFAULT_LIMIT, MAX_LIMIT),
                                        call.query("cursor"),
                                        ParsedDeadLetter::summary),
                        bus.clock().instant()));
    }

    private void purge(ApiCall call) {
        DeadLetterPurge purge = new DeadLetterPurge(
                admin(call),
                selection(call),
                call.flag("dryRun"),
                counts -> call.sendLine(DeadLetterJson.purgeCounts(counts)));
        call.sendLine(DeadLetterJson.purgeResult(purge.run()));
    }

    private DeadLetterAdmin admin(ApiCall call) {
        return new DeadLetterAdmin(bus, call.namespace(), call.isAdmin(), call::isCancelled);
    }

    private DeadLetterSelection selection(ApiCall call) {
        return DeadLetterSelection.parse(call::query, bus.clock().instant());
    }
}
