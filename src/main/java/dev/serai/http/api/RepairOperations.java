package dev.serai.http.api;

import dev.serai.admin.AdminContext;
import dev.serai.admin.DeadLetterRepair;
import dev.serai.admin.DeadLetterSelection;
import dev.serai.admin.RepairJob;
import dev.serai.admin.RepairJobs;
import dev.serai.config.model.ClientSpec;
import dev.serai.config.store.RequestRejectedException;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** The operations that start, follow, list and cancel repairs. */
record RepairOperations(AdminContext bus, RepairJobs repairs) {
    private static final String PATH = "/api/repairs";
    private static final long PROGRESS_MILLIS = 500;

    List<ApiOperation> all() {
        return List.of(
                new ApiOperation(
                        starting(
                                        "startRepair",
                                        PATH,
                                        "Starts a job that sends the events of dead letters to their own subscriptions again")
                                .returnsJson(202, "The repair, which goes on after this request", "Repair"),
                        call -> call.reply(
                                202, DeadLetterJson.repair(start(call, true).status()))),
                new ApiOperation(
                        starting(
                                        "repairDeadLetters",
                                        DeadLetterOperations.PATH + "/repair",
                                        "Starts a repair and follows it")
                                .query(
                                        QueryParameter.flag(
                                                "keepRunning",
                                                "Lets the repair go on if the client disconnects, and sends the first line at once"))
                                .returnsJsonLines(
                                        "The repair about twice a second, and then with its final counts",
                                        "RepairLine"),
                        this::startAndFollow),
                new ApiOperation(
                        OperationSpec.of(
                                        "listRepairs",
                                        HttpMethod.GET,
                                        PATH,
                                        ClientSpec.Role.READ,
                                        "Lists the repairs that this instance runs or has lately run, the newest first")
                                .returnsJson(200, "The repairs", "RepairList"),
                        call -> call.reply(200, DeadLetterJson.repairs(repairs.list(call.namespace())))),
                new ApiOperation(
                        OperationSpec.of(
                                        "getRepair",
                                        HttpMethod.GET,
                                        PATH + "/{id}",
                                        ClientSpec.Role.READ,
                                        "Gets a repair of this instance")
                                .returnsJson(200, "The repair", "Repair"),
                        call -> call.reply(200, DeadLetterJson.repair(job(call).status()))),
                new ApiOperation(
                        OperationSpec.of(
                                        "cancelRepair",
                                        HttpMethod.POST,
                                        PATH + "/{id}/cancel",
                                        ClientSpec.Role.SUBSCRIBE,
                                        "Cancels a repair of this instance")
                                .returnsJson(
                                        200,
                                        "The repair, which runs until the deliveries under way have ended",
                                        "Repair"),
                        this::cancel));
    }

    private static OperationSpec starting(String id, String path, String summary) {
        return OperationSpec.of(id, HttpMethod.POST, path, ClientSpec.Role.SUBSCRIBE, summary)
                .query(DeadLetterOperations.SELECTION)
                .query(
                        QueryParameter.text("to", "The subscription for dead letters that name none"),
                        DeadLetterOperations.DRY_RUN,
                        QueryParameter.flag(
                                "discardUnmatched", "Deletes all other dead letters. This needs the role admin"));
    }

    private RepairJob start(ApiCall call, boolean outlivesRequest) {
        String to = call.query("to");
        if (call.flag("discardUnmatched") && !call.isAdmin()) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.FORBIDDEN, "discarding dead letters needs the role admin");
        }
        DeadLetterRepair.Options options = new DeadLetterRepair.Options(
                DeadLetterSelection.parse(call::query, bus.clock().instant()),
                to == null ? null : bus.subscription(call.namespace(), to),
                call.flag("dryRun"),
                call.flag("discardUnmatched"));
        BooleanSupplier revoked = call.revocationCheck();
        BooleanSupplier abandoned = outlivesRequest ? () -> false : call::isCancelled;
        return repairs.start(new RepairJob.Request(call.namespace(), call.callerKey(), call.isAdmin(), options, () -> {
            if (revoked.getAsBoolean()) {
                return "the access of the Client that started it was revoked";
            }
            return abandoned.getAsBoolean() ? "its client has disconnected" : null;
        }));
    }

    private void startAndFollow(ApiCall call) {
        boolean keepRunning = call.flag("keepRunning");
        RepairJob job = start(call, keepRunning);
        CompletableFuture<DeadLetterRepair.Result> result = job.result();
        boolean ended = !keepRunning && awaitEnd(result);
        while (!ended && !call.isCancelled()) {
            RepairJob.Status status = job.status();
            if (status.state() == RepairJob.State.RUNNING) {
                call.sendLine(DeadLetterJson.repair(status));
            }
            ended = awaitEnd(result);
        }
        if (ended) {
            call.sendLine(DeadLetterJson.repair(job.status()));
        }
    }

    /** Waits until the next progress report is due, and returns whether the repair has ended. Throws what has failed the repair. */
    private static boolean awaitEnd(CompletableFuture<DeadLetterRepair.Result> result) {
        try {
            result.get(PROGRESS_MILLIS, TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException running) {
            return false;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RequestRejectedException(RequestRejectedException.Kind.UNAVAILABLE, "the bus is stopping");
        }
    }

    private void cancel(ApiCall call) {
        RepairJob job = job(call);
        job.cancel(call.callerKey() + " has cancelled it");
        call.reply(200, DeadLetterJson.repair(job.status()));
    }

    private RepairJob job(ApiCall call) {
        return repairs.get(call.namespace(), call.pathParameter("id"));
    }
}
