package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;

import dev.serai.config.store.RequestRejectedException;
import dev.serai.json.SafeText;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One repair that runs on a thread of its own. Thread-safe. */
public final class RepairJob {
    public enum State {
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * Who has asked for which repair.
     *
     * @param admin whether the caller is an admin, who also sees the dead letters that cannot be decoded
     * @param whyStop returns why the repair must stop, such as a revoked token, and null until then. Any thread may call it.
     */
    public record Request(
            String namespace,
            String caller,
            boolean admin,
            DeadLetterRepair.Options options,
            Supplier<@Nullable String> whyStop) {}

    /**
     * A job at one moment.
     *
     * @param selection the selection in words
     * @param reason why the job has failed or was cancelled. A job that still runs has one while it waits for its last deliveries.
     * @param result null while the job runs, and if it has failed
     */
    public record Status(
            String id,
            State state,
            String caller,
            String selection,
            boolean dryRun,
            Instant started,
            @Nullable Instant ended,
            DeadLetterRepair.Counts counts,
            @Nullable String reason,
            DeadLetterRepair.@Nullable Result result) {}

    private static final Logger LOG = LoggerFactory.getLogger(RepairJob.class);

    private final String id = UUID.randomUUID().toString();
    private final AdminContext bus;
    private final String namespace;
    private final String caller;
    private final String selection;
    private final boolean dryRun;
    private final Instant started;
    private final CompletableFuture<DeadLetterRepair.Result> result = new CompletableFuture<>();
    private volatile DeadLetterRepair.Counts counts = new DeadLetterRepair.Counts(0, 0, 0, 0, 0, 0, 0, 0);
    private volatile @Nullable String whyCancelled;
    /** Whether the repair has noticed the cancellation. A cancellation that comes after the last page has no effect. */
    private volatile boolean stopped;

    private volatile @Nullable Status finalStatus;

    RepairJob(AdminContext bus, Request request) {
        this.bus = bus;
        this.namespace = request.namespace();
        this.caller = request.caller();
        this.selection = request.options().selection().describe();
        this.dryRun = request.options().dryRun();
        this.started = bus.clock().instant();
    }

    public Status status() {
        Status last = finalStatus;
        return last != null ? last : status(State.RUNNING, whyCancelled, null);
    }

    /** Completes once the job has ended, and fails if the job has. */
    public CompletableFuture<DeadLetterRepair.Result> result() {
        return result.copy();
    }

    /** Makes the job start no more deliveries. It ends once those under way have ended, and releases its other dead letters. */
    public synchronized void cancel(String reason) {
        whyCancelled = requireNonNullElse(whyCancelled, reason);
    }

    String id() {
        return id;
    }

    String namespace() {
        return namespace;
    }

    boolean isRunning() {
        return finalStatus == null;
    }

    /** Opens the queue on the calling thread, so that a queue that is busy or unavailable fails the request. The executor does the rest. */
    void start(Request request, Executor executor) {
        DeadLetterAdmin deadLetters = new DeadLetterAdmin(bus, namespace, request.admin(), () -> mustStop(request));
        DeadLetterRepair repair =
                new DeadLetterRepair(deadLetters, request.options(), null, progress -> counts = progress);
        DeadLetterScan scan = deadLetters.openScan(request.options().selection());
        try {
            executor.execute(() -> run(repair, scan));
        } catch (RejectedExecutionException stopping) {
            scan.close();
            throw new RequestRejectedException(RequestRejectedException.Kind.UNAVAILABLE, "the bus is stopping");
        }
    }

    private boolean mustStop(Request request) {
        Optional.ofNullable(request.whyStop().get()).ifPresent(this::cancel);
        stopped = whyCancelled != null;
        return stopped;
    }

    private void run(DeadLetterRepair repair, DeadLetterScan scan) {
        try {
            DeadLetterRepair.Result ended = repair.run(scan);
            counts = ended.counts();
            end(stopped ? status(State.CANCELLED, whyCancelled, ended) : status(State.COMPLETED, null, ended));
            result.complete(ended);
        } catch (RuntimeException | Error e) {
            LOG.warn("The repair {} failed: {}", id, SafeText.of(e));
            LOG.debug("The cause of the failed repair", e);
            counts = repair.counts();
            // Any other message may name the queue's address, which is not for every caller.
            end(status(
                    State.FAILED,
                    e instanceof RequestRejectedException
                            ? e.getMessage()
                            : "the store or the dead-letter queue did not answer, and the bus's log says why",
                    null));
            result.completeExceptionally(e);
        }
    }

    private void end(Status status) {
        finalStatus = status;
        if (!dryRun) {
            LOG.info(
                    "The repair {} in the namespace {} is {}: {}",
                    id,
                    namespace,
                    status.state().label(),
                    status.counts());
        }
    }

    private Status status(State state, @Nullable String reason, DeadLetterRepair.@Nullable Result ended) {
        return new Status(
                id,
                state,
                caller,
                selection,
                dryRun,
                started,
                state == State.RUNNING ? null : bus.clock().instant(),
                counts,
                reason,
                ended);
    }
}
