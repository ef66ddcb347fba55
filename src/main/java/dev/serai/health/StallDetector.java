package dev.serai.health;

/**
 * Notices that a thread stays in one piece of work. It counts observations and not time, so a pause of the whole process is no stall.
 */
public final class StallDetector {
    /** Stands for no piece of work. */
    public static final long IDLE = 0;

    private final int maxObservations;
    private long lastWork = IDLE;
    private int observations;

    public StallDetector(int maxObservations) {
        this.maxObservations = maxObservations;
    }

    /** Call this at a fixed rate, with a number that identifies the piece of work that is under way, or with {@link #IDLE}. */
    public synchronized void observe(long work) {
        observations = work != IDLE && work == lastWork ? Math.min(maxObservations, observations + 1) : 0;
        lastWork = work;
    }

    public synchronized boolean isStalled() {
        return observations == maxObservations;
    }
}
