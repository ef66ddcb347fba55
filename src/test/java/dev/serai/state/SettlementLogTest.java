package dev.serai.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.engine.Position;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SettlementLogTest {
    private final SettlementLog log = new SettlementLog();
    private final SubscriptionState state =
            SubscriptionState.initial("", Map.of(), false).withSerial(1);

    @Test
    void afterACrashBothFiltersMayHaveDecidedTheRecordsUpToTheEndThatIsFoundLater() {
        log.onClaimed("store", null, SettlementLog.CLAIMED_END);
        assertThat(log.needsClaimedEnd()).isFalse();

        log.onClaimed("store", Position.of(10), SettlementLog.CLAIMED_END);
        log.onAssigned(state, 1, "0", CursorCheckpoint.at(Position.of(10)), false);

        assertThat(log.needsClaimedEnd()).isTrue();
        assertThat(filtersAt(20)).containsExactly(0, 1);

        log.setClaimedEnd(Position.of(20));

        assertThat(log.needsClaimedEnd()).isFalse();
        assertThat(List.of(filtersAt(9), filtersAt(19), filtersAt(20)))
                .containsExactly(List.of(0), List.of(0, 1), List.of(1));
    }

    @Test
    void theRecordsThatAnEarlierVersionMayHaveHandledAreUnknown() {
        log.onClaimed("store", Position.of(10), SettlementLog.CLAIMED_END);
        log.setClaimedEnd(Position.of(20));

        assertThat(log.gapsAt(Position.of(19), List.of())).containsExactly(EvidenceGap.NOT_KEPT);
        assertThat(log.gapsAt(Position.of(20), List.of())).isEmpty();
    }

    private List<Integer> filtersAt(long offset) {
        return SettlementLog.parse(log.toJson(() -> Position.of(10)))
                .pass(1, true)
                .filtersAt(Position.of(offset));
    }
}
