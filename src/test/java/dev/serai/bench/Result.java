package dev.serai.bench;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One run. Rates are events a second: {@code steady} from 40% to 80% of the events, {@code whole} from first to last. */
record Result(double steady, double whole, double cpuMicros, int lost, int repeated, int outOfOrder) {

    /** The median of each speed, and the sum of each fault. */
    static Result summary(List<Result> runs) {
        return new Result(
                median(runs, Result::steady),
                median(runs, Result::whole),
                median(runs, Result::cpuMicros),
                runs.stream().mapToInt(Result::lost).sum(),
                runs.stream().mapToInt(Result::repeated).sum(),
                runs.stream().mapToInt(Result::outOfOrder).sum());
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%,8.0f/s steady %,8.0f/s whole %6.1f us CPU   lost %d, repeated %d, out of order %d",
                steady,
                whole,
                cpuMicros,
                lost,
                repeated,
                outOfOrder);
    }

    private static double median(List<Result> runs, ToDoubleFunction<Result> figure) {
        double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
    }
}
