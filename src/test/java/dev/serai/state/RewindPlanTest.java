package dev.serai.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.engine.Position;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RewindPlanTest {
    @Test
    void aRewindAfterALossLeavesOutNoRangeOfAnEarlierRewind() {
        Map<String, Position> start = Map.of("0", Position.of(0));
        Map<String, List<PositionRange>> leftOut =
                Map.of("0", List.of(new PositionRange(Position.of(5), Position.of(9))));
        SubscriptionState rewound = SubscriptionState.initial("", start, false)
                .movedTo(start, new SubscriptionState.Replay(1, start, leftOut));
        SubscriptionState afterLoss = rewound.withFault(new SubscriptionFault(
                null, "main:0:0", null, null, SubscriptionFault.LOST, "lost", null, Instant.EPOCH));

        assertThat(RewindPlan.of(rewound, start, start, start).leftOut()).isEqualTo(leftOut);
        assertThat(RewindPlan.of(afterLoss, start, start, start).leftOut()).isEmpty();
    }
}
