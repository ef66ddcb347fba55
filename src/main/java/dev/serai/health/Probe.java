package dev.serai.health;

import dev.serai.concurrent.Threads;
import dev.serai.json.SafeText;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Checks a server every few seconds, on a thread of its own. A check counts as failed while it takes too long, so a server that hangs
 * shows within nine seconds, whatever time-outs its client has.
 */
public final class Probe implements AutoCloseable {
    /** Blocks, and throws unless the server works. */
    @FunctionalInterface
    public interface Check {
        void run() throws Exception;
    }

    /** The time after which a server that has not answered counts as unavailable. */
    public static final Duration MAX_WAIT = Duration.ofSeconds(5);

    public static final String NO_ANSWER = "it has not answered for more than " + MAX_WAIT.toSeconds() + " seconds";

    private static final Duration INTERVAL = Duration.ofSeconds(4);
    private static final Duration INTERVAL_AFTER_FAILURE = Duration.ofSeconds(1);

    private final Thread thread;
    private boolean running;
    private long startedAt;
    private boolean hasResult;
    private @Nullable String failure;
    private volatile boolean closed;

    public Probe(String name, Check check) {
        thread = Threads.named("serai-probe-" + name).newThread(() -> run(check));
    }

    public void start() {
        thread.start();
    }

    /** Returns why the server is unavailable, or null if no check has found it so since the last success. */
    public synchronized @Nullable String failure() {
        return failure == null && running && System.nanoTime() - startedAt > MAX_WAIT.toNanos() ? NO_ANSWER : failure;
    }

    /** Returns whether a check has ended. */
    public synchronized boolean hasResult() {
        return hasResult;
    }

    /** Interrupts a running check, and does not wait for it. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }

    private void run(Check check) {
        while (!closed) {
            begin();
            String result = null;
            try {
                check.run();
            } catch (Exception | Error e) {
                result = SafeText.of(e);
            }
            end(result);
            try {
                // The check may have consumed the interrupt.
                Thread.sleep(closed ? 0 : (result == null ? INTERVAL : INTERVAL_AFTER_FAILURE).toMillis());
            } catch (InterruptedException e) {
                // The loop ends if the probe was closed.
            }
        }
    }

    private synchronized void begin() {
        running = true;
        startedAt = System.nanoTime();
    }

    private synchronized void end(@Nullable String result) {
        running = false;
        hasResult = true;
        failure = result;
    }
}
