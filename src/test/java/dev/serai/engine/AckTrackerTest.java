package dev.serai.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AckTrackerTest {
    private final AckTracker tracker = new AckTracker();

    @Test
    void anOffsetThatIsConfirmedAgainIsALossUnlessBothRecordsWereInFlightTogether() {
        long sentTogether = System.nanoTime();
        tracker.acknowledged("p", 8, sentTogether);
        tracker.acknowledged("p", 7, sentTogether);

        assertThat(takeLosses(9)).isEmpty();

        tracker.acknowledged("p", 5, System.nanoTime() + 1);

        assertThat(takeLosses(6)).containsExactly(new LostRecords("p", Position.of(5)));
        assertThat(takeLosses(6)).isEmpty();
    }

    @Test
    void anEndBeforeAConfirmedOffsetIsReportedOnce() {
        tracker.acknowledged("p", 8, System.nanoTime());

        assertThat(takeLosses(8)).containsExactly(new LostRecords("p", Position.of(8)));
        assertThat(takeLosses(8)).isEmpty();
    }

    private List<LostRecords> takeLosses(long end) {
        return tracker.takeLosses(() -> Map.of("p", Position.of(end)));
    }
}
