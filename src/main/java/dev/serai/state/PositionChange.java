package dev.serai.state;

import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.history.Outcome;
import dev.serai.history.RunRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The distance between two sets of positions in one log, for the partitions in which they differ. */
public record PositionChange(List<PositionChange.Move> moves) {
    /** {@code from} and {@code to} are written as the broker's own tools show them. */
    public record Move(String partition, String from, String to, RecordCount count) {}

    private static final Duration MAX_COUNTING_TIME = Duration.ofSeconds(5);

    /** Returns the distance from a subscription's positions to the end of the log. Blocks. */
    public static PositionChange toEnd(Log log, Map<String, Position> positions) {
        return between(log, positions, SavedPositions.latest(positions, log.ends()));
    }

    /** A partition that is missing from {@code from} counts from its start. Blocks. */
    static PositionChange between(Log log, Map<String, Position> from, Map<String, Position> to) {
        return measure(log, (partition, start) -> {
            Position before = from.getOrDefault(partition, start);
            return Stream.of(Map.entry(before, to.getOrDefault(partition, before)));
        });
    }

    /** Returns a move from the end of each range to its start. Blocks. */
    static PositionChange backOver(Log log, Map<String, List<PositionRange>> ranges) {
        return measure(
                log,
                (partition, start) -> ranges.getOrDefault(partition, List.of()).stream()
                        .map(range -> Map.entry(range.until(), range.from())));
    }

    /** {@code movesIn} gets a partition and its first position, and returns the positions before and after each move. */
    private static PositionChange measure(
            Log log, BiFunction<String, Position, Stream<Map.Entry<Position, Position>>> movesIn) {
        long deadline = System.nanoTime() + MAX_COUNTING_TIME.toNanos();
        List<Move> moves = new ArrayList<>();
        new TreeMap<>(log.starts())
                .forEach((partition, start) -> movesIn.apply(partition, start).forEach(move -> {
                    Position before = move.getKey().max(start);
                    Position after = move.getValue().max(start);
                    RecordCount count =
                            RecordCount.between(log, partition, before.min(after), before.max(after), deadline);
                    if (!count.equals(RecordCount.ZERO)) {
                        moves.add(new Move(partition, log.describe(before), log.describe(after), count));
                    }
                }));
        return new PositionChange(moves);
    }

    public RecordCount count() {
        return moves.stream().map(Move::count).reduce(RecordCount.ZERO, RecordCount::plus);
    }

    /** Returns a run record for each partition. {@code action} starts its sentence, as in "a user skipped". */
    List<RunRecord> asSkippedRuns(String engine, String subscriptionKey, String action, Instant now) {
        int slash = subscriptionKey.indexOf('/');
        return moves.stream()
                .map(move -> new RunRecord(
                        subscriptionKey.substring(0, slash),
                        subscriptionKey.substring(slash + 1),
                        "",
                        "",
                        "",
                        engine + ":" + move.partition() + ":" + move.from() + ".." + move.to(),
                        Outcome.SKIPPED,
                        action + " " + move.count() + " of the engine " + engine + ", partition " + move.partition()
                                + ", from " + move.from() + " up to " + move.to(),
                        0,
                        now,
                        now))
                .toList();
    }
}
