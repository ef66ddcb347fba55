package dev.serai.delivery;

import static dev.serai.delivery.Simulation.DEFAULT_POLICY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.compile.StartPosition;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.RetryPolicy.Backoff;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.consume.SimulatedInstance;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.engine.Position;
import dev.serai.subscriber.Reply;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryTest {
    @ParameterizedTest
    @CsvSource({"CONSTANT, 2 2 2 2", "INCREMENTAL, 2 4 6 8", "EXPONENTIAL, 2 8 18 20"})
    void retriesWaitAsTheBackoffSaysWithATenthOfJitter(Backoff.Type type, String seconds) {
        Simulation bus = bus(
                new RetryPolicy(5, null, new Backoff(type, Duration.ofSeconds(2), 2, Duration.ofSeconds(20)), null));
        bus.script = (subscription, event) -> status(500);
        bus.appendForAll(1, 1);
        bus.runFor(Duration.ofHours(1));
        assertThat(bus.calls).hasSize(5);
        for (int i = 0; i < 4; i++) {
            long expected = Long.parseLong(seconds.split(" ", -1)[i]) * 1000;
            assertThat(bus.calls.get(i + 1).at().minus(bus.calls.get(i).at()).toMillis())
                    .isBetween(expected * 9 / 10, expected * 11 / 10 + 1);
        }
        assertThat(bus.deadLetters)
                .extracting(DeadLetter::failure)
                .containsExactly(
                        new Failure(Failure.Reason.RETRIES_EXHAUSTED, "the subscriber answered 500", 5, 500, null));
    }

    @Test
    void aRetryHoldsOnlyItsOwnKey() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> event == 0 ? status(500) : Reply.ACCEPTED;
        bus.appendForAll(100, 10);
        bus.runFor(Duration.ofMillis(500));
        assertThat(bus.unsettled(0)).isEqualTo(10);
        bus.runFor(Duration.ofSeconds(10));
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.deadLetters).hasSize(1);
    }

    @Test
    void aStatusThatIsNotListedIsFinalAndANetworkErrorIsAlwaysRetried() {
        Simulation bus = bus(new RetryPolicy(3, List.of(503), DEFAULT_POLICY.backoffDuration(), null));
        bus.script =
                (subscription, event) -> List.of(status(404), status(302), status(503), Reply.unavailable("refused"))
                        .get(event);
        bus.appendForAll(4, 4);
        bus.runFor(Duration.ofMinutes(1));
        assertThat(IntStream.range(0, 4).map(event -> bus.callsOf(event).size()))
                .containsExactly(1, 1, 3, 3);
        assertThat(bus.deadLetters)
                .extracting(letter -> letter.failure().reason().label())
                .containsExactly("rejected", "rejected", "retries-exhausted", "retries-exhausted");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 429, 502, 503, 504})
    void anOutageMakesNoDeadLettersAndIsProbedWithADifferentKeyEachTime(int status) {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) ->
                bus.calls.size() < 500 || bus.time.elapsed().toMinutes() >= 10 ? Reply.ACCEPTED : status(status);
        bus.appendForAll(5000, 100);
        bus.runFor(Duration.ofMinutes(10));
        List<Simulation.Call> probes =
                bus.calls.stream().filter(call -> call.at().toSeconds() >= 1).toList();
        assertThat(probes).hasSize(59).extracting(call -> call.event() % 100).doesNotHaveDuplicates();
        bus.runFor(Duration.ofSeconds(12));
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.deadLetters).isEmpty();
    }

    @Test
    void aSingleEventIsNotDeadLetteredDuringAnOutageEither() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> bus.time.elapsed().toHours() < 5 ? status(0) : Reply.ACCEPTED;
        bus.appendForAll(1, 1);
        bus.runFor(Duration.ofHours(5).plusSeconds(12));
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.deadLetters).isEmpty();
    }

    @Test
    void anEventForWhichAloneTheSubscriberIsUnavailableUsesUpItsAttempts() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> event == 0 ? status(503) : Reply.ACCEPTED;
        for (int n = 0; n < 200; n++) {
            bus.append("k" + n, any -> true);
            bus.runFor(Duration.ofMillis(100));
        }
        assertThat(bus.callsOf(0)).hasSize(3);
        assertThat(bus.deadLetters)
                .singleElement()
                .satisfies(letter -> assertThat(letter.failure().attempts()).isEqualTo(3));
    }

    @Test
    void anOutageLongerThanMaxOutageUsesUpAttempts() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> status(0);
        bus.appendForAll(2, 2);
        bus.runFor(Duration.ofHours(24));
        assertThat(bus.deadLetters).isEmpty();
        bus.runFor(Duration.ofMinutes(2));
        assertThat(bus.deadLetters).hasSize(2);
    }

    @Test
    void retryAfterHoldsTheWholeSubscription() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) ->
                bus.calls.isEmpty() ? Reply.ofStatus(429, null, Duration.ofSeconds(40)) : Reply.ACCEPTED;
        bus.appendForAll(1, 1);
        bus.runFor(Duration.ofSeconds(1));
        bus.append("other", any -> true);
        bus.runFor(Duration.ofSeconds(38));
        assertThat(bus.calls).hasSize(1);
        bus.runFor(Duration.ofSeconds(2));
        assertThat(bus.unsettled(0)).isZero();
    }

    @Test
    void theStatus410HaltsTheSubscriptionAtTheEvent() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> event == 2 ? status(410) : Reply.ACCEPTED;
        bus.appendForAll(5, 1);
        bus.runFor(Duration.ofDays(3));
        assertThat(bus.calls).hasSize(3);
        assertThat(bus.deadLetters).isEmpty();
        assertThat(bus.saved(0).oldest()).isEqualTo(Position.of(2));
    }

    @Test
    void whileTheDeadLetterQueueIsDownTheEventStaysUnsettledAndIsNotSentAgain() {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> event == 0 ? status(400) : Reply.ACCEPTED;
        bus.deadLetterQueueIsUp = () -> bus.time.elapsed().toHours() >= 1;
        bus.appendForAll(50, 50);
        bus.runFor(Duration.ofMinutes(59));
        assertThat(bus.unsettled(0)).isEqualTo(1);
        bus.runFor(Duration.ofMinutes(2));
        assertThat(bus.callsOf(0)).hasSize(3);
        assertThat(bus.deadLetters)
                .singleElement()
                .satisfies(letter -> assertThat(letter.failure().status()).isEqualTo(400));
    }

    @Test
    void anAttemptFromBeforeARewindMakesNoDeadLetter() {
        RetryPolicy once = new RetryPolicy(1, null, DEFAULT_POLICY.backoffDuration(), null);
        Subscription subscription = Simulation.subscription(0, SubscriptionSpec.Ordering.NONE, 16, once);
        Simulation bus = new Simulation(1, 64_000_000, 1, List.of(subscription));
        bus.script = (number, event) -> bus.calls.isEmpty() ? null : Reply.ACCEPTED;
        bus.appendForAll(1, 1);
        bus.runFor(Duration.ofSeconds(1));

        bus.instances.get(0).reconciler.commands().rewind(subscription, new StartPosition.Offset(0), null, false);
        bus.runFor(Duration.ofMinutes(1));

        assertThat(bus.calls).hasSize(2);
        assertThat(bus.deadLetters).isEmpty();
    }

    private static Reply status(int status) {
        return status == 0 ? Reply.unavailable("refused") : Reply.ofStatus(status, null, null);
    }

    private static Simulation bus(RetryPolicy policy) {
        return new Simulation(
                1, 64_000_000, 1, List.of(Simulation.subscription(0, SubscriptionSpec.Ordering.KEY, 16, policy)));
    }

    @Test
    void aRateLimitIsSharedAsThePartitionsAre() {
        Simulation bus = new Simulation(
                1,
                64_000_000,
                1,
                List.of(Simulation.subscription(
                        0,
                        SubscriptionSpec.Ordering.KEY,
                        16,
                        Simulation.DEFAULT_POLICY,
                        SubscriberSpec.Mode.STRUCTURED,
                        50.0,
                        "host")));
        bus.appendForAll(2000, 100);

        bus.runFor(Duration.ofSeconds(10));
        assertThat(bus.calls).hasSizeBetween(499, 502);
        bus.instances.get(0).delivery.setPartitionCounts(SimulatedInstance.ENGINE, 2, 1);
        bus.runFor(Duration.ofSeconds(10));
        assertThat(bus.calls).hasSizeBetween(749, 753);
    }

    @Test
    void byDefaultATenMinuteOutageMakesNoDeadLetterAndOneRefusedEventMakesOne() {
        Simulation bus = bus(RetryPolicy.DEFAULT);
        bus.script = (subscription, event) -> bus.time.elapsed().toMinutes() < 10
                ? Reply.unavailable("refused")
                : event == 7 ? status(500) : Reply.ACCEPTED;
        bus.appendForAll(1000, 50);

        bus.runFor(Duration.ofMinutes(10));
        assertThat(bus.deadLetters).isEmpty();
        bus.runFor(Duration.ofMinutes(10));
        assertThat(bus.deadLetters)
                .singleElement()
                .extracting(DeadLetter::origin)
                .isEqualTo("main:0:7");
        assertThat(bus.unsettled(0)).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "302, 100, 0",
        "401, 100, 0",
        "403, 100, 0",
        "404, 100, 0",
        "405, 100, 0",
        "408, 100, 0",
        "421, 100, 0",
        "425, 100, 0",
        "401, 1, 3",
        "400, 100, 300"
    })
    void aSubscriberThatRefusesEverythingForTwoMinutesOpensTheCircuit(int status, int keys, int deadLetters) {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) -> bus.time.elapsed().toMinutes() < 2 ? status(status) : Reply.ACCEPTED;
        bus.appendForAll(300, keys);
        bus.runFor(Duration.ofMinutes(3));

        assertThat(bus.deadLetters).hasSize(deadLetters);
        assertThat(bus.unsettled(0)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 50})
    void anEventThatAloneGets404BecomesADeadLetterAlsoAfterAnIncident(int events) {
        Simulation bus = bus(DEFAULT_POLICY);
        bus.script = (subscription, event) ->
                event == 0 || bus.time.elapsed().toMinutes() < 2 ? status(404) : Reply.ACCEPTED;
        bus.appendForAll(events, events);
        bus.runFor(Duration.ofMinutes(3));

        assertThat(bus.deadLetters).extracting(DeadLetter::origin).containsExactly("main:0:0");
        assertThat(bus.unsettled(0)).isZero();
    }
}
