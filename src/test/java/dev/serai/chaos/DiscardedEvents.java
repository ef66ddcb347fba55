package dev.serai.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Finds the acknowledged events that a broker has discarded, by reading its log with its own client. Only such
 * events may be missing, and only if the engine's status reports the loss.
 */
final class DiscardedEvents {
    private static final Pattern EVENT_NUMBER = Pattern.compile("\"n\":(\\d+)}");
    private static final Duration MAX_REPORT_DELAY = Duration.ofSeconds(30);

    final class Election {
        private final Instant began = Instant.now();
        private final int firstId = history.oldestUnanswered();

        /** Excuses the discarded events in the history, and returns an error if the status does not report them. */
        List<String> end() {
            BitSet unanswered = history.idsFrom(firstId, History.Outcome.UNKNOWN);
            BitSet missing = history.idsFrom(firstId, History.Outcome.ACKNOWLEDGED);
            removeStored(missing, unanswered);
            // The broker may have confirmed a request whose answer never reached the producer, and have discarded it in
            // mid-delivery.
            history.markDiscarded(unanswered);
            System.out.printf("  the broker discarded %d acknowledged events%n", missing.cardinality());
            history.markDiscarded(missing);
            try {
                await().atMost(MAX_REPORT_DELAY)
                        .ignoreExceptions()
                        .until(() -> missing.isEmpty() || cluster.lossReports().anyMatch(began::isBefore));
                return List.of();
            } catch (ConditionTimeoutException e) {
                return List.of("the engine's status has no fault for the events that the broker discarded at " + began);
            }
        }
    }

    private final Cluster cluster;
    private final History history;

    DiscardedEvents(Cluster cluster, History history) {
        this.cluster = cluster;
        this.history = history;
    }

    /**
     * Excuses the events that the broker has discarded outside an unclean election, if the engine's status has reported a loss soon after
     * they were sent. Old NATS servers do that after a network partition.
     */
    void excuseReportedLosses() {
        List<Instant> reports = cluster.lossReports().toList();
        BitSet missing = history.idsFrom(0, History.Outcome.ACKNOWLEDGED);
        removeStored(missing);
        missing.stream()
                .filter(id -> history.requestOf(id).discarded
                        || reports.stream()
                                .map(report -> Duration.between(history.requestOf(id).sentAt, report))
                                .noneMatch(delay ->
                                        !delay.isNegative() && delay.compareTo(MAX_REPORT_DELAY.multipliedBy(2)) < 0))
                .boxed()
                .toList()
                .forEach(missing::clear);
        System.out.printf(
                "  outside unclean elections, the broker discarded %d acknowledged events whose loss was reported%n",
                missing.cardinality());
        history.markDiscarded(missing);
    }

    private void removeStored(BitSet... ids) {
        cluster.broker.read(
                cluster.log,
                record -> EVENT_NUMBER
                        .matcher(new String(record, UTF_8))
                        .results()
                        .forEach(
                                number -> Stream.of(ids).forEach(set -> set.clear(Integer.parseInt(number.group(1))))));
    }

    Election beginElection() {
        return new Election();
    }
}
