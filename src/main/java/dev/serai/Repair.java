package dev.serai;

import static java.util.Objects.requireNonNullElse;

import dev.serai.admin.DeadLetterRepair;
import dev.serai.admin.RepairJob;
import java.util.concurrent.CompletableFuture;

/** A repair that runs on a thread of the bus. Stopping the bus cancels it. Thread-safe. */
public final class Repair {
    private final RepairJob job;

    Repair(RepairJob job) {
        this.job = job;
    }

    /** Returns the id by which the API and the command line know the repair. */
    public String id() {
        return job.status().id();
    }

    /** Returns the counts so far, which are updated about twice a second. Until the end, {@code incomplete} says that the repair is running. */
    public RepairReport progress() {
        RepairJob.Status status = job.status();
        DeadLetterRepair.Result result = status.result();
        return RepairReport.of(
                status.counts(),
                result != null
                        ? result.coverage().whyIncomplete()
                        : requireNonNullElse(status.reason(), "it is still running"));
    }

    /** Returns a future that completes once the repair has ended, also if it was cancelled, or fails with a {@link SeraiException}. */
    public CompletableFuture<RepairReport> result() {
        return job.result().handle((result, failure) -> {
            if (failure != null) {
                throw SeraiException.of(failure);
            }
            return progress();
        });
    }

    /** Starts no more deliveries. The repair ends once those under way have ended, and the other dead letters stay in the queue. */
    public void cancel() {
        job.cancel("the Java API has cancelled it");
    }
}
