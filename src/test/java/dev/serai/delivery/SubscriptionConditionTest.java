package dev.serai.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.subscriber.Reply;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The state {@code failing}, on a simulated clock. */
class SubscriptionConditionTest {
    private final Simulation bus = new Simulation(
            1,
            64_000_000,
            1,
            List.of(Simulation.subscription(0, SubscriptionSpec.Ordering.KEY, 16, RetryPolicy.DEFAULT)));
    private SubscriptionCondition condition;

    @Test
    void aSubscriberThatStartsToRejectEverythingIsFailingSoonAndKeepsItsLastErrorAfterwards() {
        run(60, 20);
        assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.DELIVERING);
        assertThat(condition.lastError()).isNull();

        bus.script = (subscription, event) -> Reply.ofStatus(400, null, null);
        run(6, 2);
        assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.FAILING);
        assertThat(condition.reason()).isEqualTo("the subscriber answered 400");

        bus.script = (subscription, event) -> Reply.ACCEPTED;
        run(4, 2);
        assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.DELIVERING);
        assertThat(condition.lastError().detail()).isEqualTo("the subscriber answered 400");
    }

    /** Each rejected event fails three times. */
    @ParameterizedTest
    @CsvSource({"2, FAILING", "10, DELIVERING"})
    void theMajorityOfTheLastMinuteDecides(int rejectedOneIn, SubscriptionStatus.State state) {
        bus.script =
                (subscription, event) -> event % rejectedOneIn == 0 ? Reply.ofStatus(400, null, null) : Reply.ACCEPTED;
        run(30, 20);
        assertThat(condition.state()).isEqualTo(state);
        run(80, 0);
        assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.DELIVERING);
    }

    @Test
    void aHangingSubscriberIsFailingBeforeItsTimeOutAndASlowOneIsNot() {
        bus.latency = (subscription, event) -> Duration.ofSeconds(7);
        for (int i = 0; i < 20; i++) {
            run(2, 1);
            assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.DELIVERING);
        }
        run(10, 0);

        bus.script = (subscription, event) -> null;
        run(14, 1);
        assertThat(condition.state()).isEqualTo(SubscriptionStatus.State.FAILING);
        assertThat(condition.reason()).isEqualTo("the subscriber has not answered for more than 10 seconds");
    }

    /** Observes the subscription every two seconds as a bus does, and appends events with new keys before each observation. */
    private void run(int seconds, int events) {
        for (int second = 0; second < seconds; second += 2) {
            IntStream.range(0, events).forEach(n -> bus.append("k" + bus.oracle.entries.size(), any -> true));
            bus.runFor(Duration.ofSeconds(2));
            condition = bus.instances.get(0).delivery.observe().get("default/s0");
        }
    }
}
