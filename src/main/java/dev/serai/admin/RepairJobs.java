package dev.serai.admin;

import dev.serai.concurrent.Threads;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.json.SafeText;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The repairs that this instance runs or has lately run. They are kept in memory, because the queue itself holds what is left to repair:
 * after a restart, the same repair continues where this one has ended. Thread-safe.
 */
public final class RepairJobs implements AutoCloseable {
    private static final int MAX_RUNNING = 32;
    private static final int MAX_RUNNING_IN_NAMESPACE = 8;
    private static final int MAX_ENDED = 1000;
    private static final int MAX_ENDED_IN_NAMESPACE = 100;
    private static final int STOP_SECONDS = 5;

    private final AdminContext bus;
    private final ExecutorService threads = Threads.cachedPool("serai-repair");
    /** The newest first. Guarded by this. */
    private final Deque<RepairJob> jobs = new ArrayDeque<>();

    public RepairJobs(AdminContext bus) {
        this.bus = bus;
    }

    /** Blocks until the queue is open. Throws a {@link RequestRejectedException} if the repair cannot start now. */
    public RepairJob start(RepairJob.Request request) {
        RepairJob job = new RepairJob(bus, request);
        add(job);
        try {
            job.start(request, threads);
            return job;
        } catch (RuntimeException e) {
            synchronized (this) {
                jobs.remove(job);
            }
            throw e;
        }
    }

    /** Returns the jobs of a namespace, the newest first. */
    public synchronized List<RepairJob> list(String namespace) {
        return jobs.stream().filter(job -> job.namespace().equals(namespace)).toList();
    }

    /** Returns a job of the namespace, or throws a {@link RequestRejectedException}. */
    public RepairJob get(String namespace, String id) {
        return list(namespace).stream()
                .filter(job -> job.id().equals(id))
                .findFirst()
                .orElseThrow(() -> new RequestRejectedException(
                        RequestRejectedException.Kind.NOT_FOUND,
                        "this instance knows no repair " + SafeText.quote(id)
                                + " in this namespace. It knows only the last "
                                + MAX_ENDED_IN_NAMESPACE
                                + " repairs that it has run since it started, so the repair may still run on another instance."
                                + " The dead letters that no repair has delivered are still in the queue"));
    }

    /** Cancels the jobs and waits for their deliveries. A job that needs longer is interrupted, and leaves its claims to expire. */
    @Override
    public void close() {
        if (threads.isShutdown()) {
            return;
        }
        threads.shutdown();
        synchronized (this) {
            jobs.forEach(job -> job.cancel("the bus is stopping"));
        }
        try {
            if (!threads.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
                threads.shutdownNow();
                // An interrupted job still deletes the dead letters that it has delivered.
                threads.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            threads.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void add(RepairJob job) {
        List<RepairJob> own = list(job.namespace());
        if (own.stream().filter(RepairJob::isRunning).count() >= MAX_RUNNING_IN_NAMESPACE
                || jobs.stream().filter(RepairJob::isRunning).count() >= MAX_RUNNING) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.UNAVAILABLE,
                    "an instance runs at most " + MAX_RUNNING + " repairs at a time, and " + MAX_RUNNING_IN_NAMESPACE
                            + " for one namespace; wait for one to end, or cancel one");
        }
        forgetEnded(own, MAX_ENDED_IN_NAMESPACE);
        forgetEnded(List.copyOf(jobs), MAX_ENDED);
        jobs.addFirst(job);
    }

    private void forgetEnded(List<RepairJob> newestFirst, int kept) {
        newestFirst.stream().filter(job -> !job.isRunning()).skip(kept).forEach(jobs::remove);
    }
}
