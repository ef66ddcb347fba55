package dev.serai.bench;

import dev.serai.testing.Child;
import java.time.Duration;
import java.util.BitSet;
import java.util.function.Supplier;

/** Counts the events of one run, and times the stretch from 40% to 80% of them: after warm-up and before the tail. */
final class Tally {
    private record Mark(long nanos, Duration cpu, int events) {}

    private final int expected;
    private final BitSet seen = new BitSet();
    private final int[] lastOfKey = new int[Orders.KEYS];
    private volatile Supplier<Duration> cpu = () -> Duration.ZERO;
    private int unique;
    private int repeated;
    private int outOfOrder;
    private Mark first;
    private Mark from;
    private Mark to;
    private Mark last;

    Tally(int expected) {
        this.expected = expected;
    }

    void watch(Child router) {
        cpu = router::cpuTime;
    }

    void watchThisProcess() {
        cpu = () -> ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    void count(int id) {
        if (id < 0 || id >= expected) {
            throw new IllegalStateException("an event that nobody sent arrived: " + id);
        }
        if (seen.get(id)) {
            repeated++;
            return;
        }
        seen.set(id);
        unique++;
        outOfOrder += id < lastOfKey[id % Orders.KEYS] ? 1 : 0;
        lastOfKey[id % Orders.KEYS] = Math.max(id, lastOfKey[id % Orders.KEYS]);
        if (unique == 1) {
            first = mark();
        } else if (unique == expected * 2L / 5) {
            from = mark();
        } else if (unique == expected * 4L / 5) {
            to = mark();
        } else if (unique == expected) {
            last = mark();
        }
    }

    int unique() {
        return unique;
    }

    boolean isComplete() {
        return unique == expected;
    }

    /** A run that did not end has no speed. */
    Result result() {
        if (!isComplete()) {
            return new Result(0, 0, 0, expected - unique, repeated, outOfOrder);
        }
        double cpuMicros = (double) to.cpu().minus(from.cpu()).toNanos() / 1e3 / (to.events() - from.events());
        return new Result(rate(from, to), rate(first, last), cpuMicros, 0, repeated, outOfOrder);
    }

    private Mark mark() {
        return new Mark(System.nanoTime(), cpu.get(), unique);
    }

    private static double rate(Mark start, Mark end) {
        return (end.events() - start.events()) * 1e9 / (double) (end.nanos() - start.nanos());
    }
}
