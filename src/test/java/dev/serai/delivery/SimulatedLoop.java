package dev.serai.delivery;

import dev.serai.concurrent.Loop;
import java.time.Duration;
import java.util.Comparator;
import java.util.TreeSet;

/** A loop on a clock that moves only to the next task, so that hours pass at once and a seed decides everything. */
final class SimulatedLoop implements Loop {
    private record Task(long at, long order, Runnable work) {}

    private final TreeSet<Task> tasks =
            new TreeSet<>(Comparator.comparingLong(Task::at).thenComparingLong(Task::order));
    private long now;
    private long order;

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public Timer schedule(long delayNanos, Runnable work) {
        Task task = new Task(now + delayNanos, order++, work);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public boolean isCurrentThread() {
        return true;
    }

    void after(Duration delay, Runnable task) {
        schedule(delay.toNanos(), task);
    }

    Duration elapsed() {
        return Duration.ofNanos(now);
    }

    void runFor(Duration time) {
        long until = now + time.toNanos();
        while (!tasks.isEmpty() && tasks.first().at() <= until) {
            Task next = tasks.pollFirst();
            now = Math.max(now, next.at());
            next.work().run();
        }
        now = until;
    }
}
