package dev.serai.runtime;

import dev.serai.concurrent.Loop;
import dev.serai.health.StallDetector;

/** Notices that an event loop runs no tasks. Thread-safe. */
final class LoopWatchdog {
    static final int MAX_STALL_SECONDS = 30;

    private final Loop loop;
    private final StallDetector stall = new StallDetector(MAX_STALL_SECONDS);
    private volatile boolean taskWaits;
    private long tasks;

    LoopWatchdog(Loop loop) {
        this.loop = loop;
    }

    /** Gives the loop a task, unless the last one still waits. Call it once a second. */
    synchronized void observe() {
        if (!taskWaits) {
            taskWaits = true;
            tasks++;
            loop.execute(() -> taskWaits = false);
        }
        stall.observe(tasks);
    }

    boolean isStuck() {
        return stall.isStalled();
    }
}
