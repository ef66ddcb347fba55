package dev.serai.bench;

import java.util.List;
import java.util.Locale;

/** Holds Serai's figures against those of its peers, in the order that the workload names them. */
@FunctionalInterface
interface Goal {
    /** For a row that only informs. */
    Goal NONE = (serai, peers) -> new Verdict(ratios(serai, peers), true);

    record Verdict(String text, boolean met) {
        static Verdict of(boolean met, String format, Object... values) {
            return new Verdict(String.format(Locale.ROOT, format, values) + (met ? ": met" : ": MISSED"), met);
        }
    }

    Verdict judge(Result serai, List<Result> peers);

    /** So many times the steady rate of the slowest peer. */
    static Goal times(double least) {
        return (serai, peers) ->
                Verdict.of(ratio(Figure.STEADY, serai, peers) >= least, "%s; target %s", ratios(serai, peers), least);
    }

    /** The same, and for the whole run too. */
    static Goal timesThroughout(double least) {
        return (serai, peers) -> Verdict.of(
                Math.min(ratio(Figure.STEADY, serai, peers), ratio(Figure.WHOLE, serai, peers)) >= least,
                "%s; target %s for both",
                ratios(serai, peers),
                least);
    }

    /** The peer is Serai with a tenth of something, and with one in {@code times} of the events. */
    static Goal linear(int times) {
        return (serai, peers) -> {
            double cost = times / ratio(Figure.WHOLE, serai, peers);
            return Verdict.of(cost <= 11, "%.1f times the time; target 11 at most", cost);
        };
    }

    private static String ratios(Result serai, List<Result> peers) {
        return String.format(
                Locale.ROOT,
                "ratio %.2f steady, %.2f whole",
                ratio(Figure.STEADY, serai, peers),
                ratio(Figure.WHOLE, serai, peers));
    }

    private static double ratio(Figure figure, Result serai, List<Result> peers) {
        return serai.get(figure)
                / peers.stream().mapToDouble(peer -> peer.get(figure)).min().orElseThrow();
    }
}
