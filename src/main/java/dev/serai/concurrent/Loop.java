package dev.serai.concurrent;

import java.util.concurrent.Executor;

/** One thread that runs tasks in order, with its own clock. Tasks must not block. */
public interface Loop extends Executor {
    /** A task that is due later. */
    @FunctionalInterface
    interface Timer {
        void cancel();
    }

    Timer schedule(long delayNanos, Runnable task);

    /** Only differences between its values have meaning. */
    long nanoTime();

    boolean isCurrentThread();

    /** Runs the task at once on the loop's own thread, and queues it from any other. */
    default void run(Runnable task) {
        if (isCurrentThread()) {
            task.run();
        } else {
            execute(task);
        }
    }
}
