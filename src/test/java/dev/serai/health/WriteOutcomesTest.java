package dev.serai.health;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class WriteOutcomesTest {
    private long seconds;
    private final WriteOutcomes writes = new WriteOutcomes(() -> TimeUnit.SECONDS.toNanos(seconds));

    @Test
    void failuresAreReportedOnceTheyHaveLastedAndUntilASuccessOrAQuietTime() {
        failAt(0);
        failAt(4);
        assertThat(writes.whyFailing()).isNull();
        failAt(5);
        assertThat(writes.whyFailing()).isEqualTo("refused");
        writes.recordSuccess();
        assertThat(writes.whyFailing()).isNull();

        failAt(10);
        failAt(20);
        assertThat(writes.whyFailing()).isEqualTo("refused");
        seconds = 35;
        assertThat(writes.whyFailing()).isNull();
        failAt(36);
        assertThat(writes.whyFailing()).isNull();
    }

    private void failAt(int second) {
        seconds = second;
        writes.recordFailure(new IOException("refused"));
    }
}
