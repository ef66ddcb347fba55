package dev.serai.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec.Ordering;
import dev.serai.consume.SimulatedInstance;
import dev.serai.engine.Position;
import dev.serai.event.Event;
import dev.serai.subscriber.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A key that is stuck or slow waits in the log, while other keys flow and checkpoints move on. */
class StuckKeyTest {
    private static final RetryPolicy ONE_HOUR = new RetryPolicy(
            3,
            null,
            new RetryPolicy.Backoff(RetryPolicy.Backoff.Type.CONSTANT, Duration.ofHours(1), 2, Duration.ofHours(1)),
            null);
    private static final Reply ERROR = Reply.ofStatus(500, null, null);

    @Test
    void anotherKeyPassesAPoisonEventWithThousandsBehindItAndTheAttemptsStillCount() {
        Simulation bus = bus(Ordering.KEY);
        bus.script = (subscription, event) -> event == 0 ? ERROR : Reply.ACCEPTED;
        bus.appendForAll(30_000, 1);
        bus.append("other", any -> true);
        bus.runFor(Duration.ofSeconds(5));

        assertThat(bus.callsOf(30_000)).hasSize(1);
        assertThat(bus.eventsInMemory(0)).isZero();

        bus.runFor(Duration.ofHours(3));
        assertThat(bus.callsOf(0)).hasSize(3);
        assertThat(bus.callsOf(0).get(1).at()).isGreaterThan(Duration.ofMinutes(53));
        assertThat(bus.deadLetters).hasSize(1);
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.isAtRest(0)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"1, 10, 30000", "10, 10, 30000", "1, 900000, 300"})
    void anotherKeyPassesSlowKeysWhichKeepTheirPace(int slowKeys, int bytes, int events) {
        Simulation bus = bus(Ordering.KEY);
        bus.latency = (subscription, event) -> Duration.ofMillis(200);
        IntStream.range(0, events).forEach(n -> bus.append("k" + n % slowKeys, bytes, any -> true));
        bus.append("other", any -> true);
        bus.runFor(Duration.ofSeconds(5));

        assertThat(bus.callsOf(events)).hasSize(1);

        bus.runFor(Duration.ofMillis(205L * events / slowKeys));
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.isAtRest(0)).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"KEY", "NONE"})
    void asManyKeysAsTheLimitSaysMayBeStuckAndACleanRestartRepeatsNothing(Ordering ordering) {
        int stuck = DeferredKeys.MAX_KEYS;
        Simulation bus = bus(ordering);
        bus.script = (subscription, event) -> event < stuck ? ERROR : Reply.ACCEPTED;
        bus.appendForAll(2 * stuck, stuck);
        IntStream.range(0, 3000).forEach(n -> bus.append("other" + n, any -> true));
        bus.runFor(Duration.ofSeconds(20));
        assertThat(bus.unsettled(0)).isEqualTo(ordering == Ordering.KEY ? 2 * stuck : stuck);

        bus.restart(bus.instances.get(0), false);
        assertThat(bus.saved(0).unsettled()).hasSize(stuck);
        bus.script = (subscription, event) -> Reply.ACCEPTED;
        bus.runFor(Duration.ofMinutes(1));
        assertThat(bus.unsettled(0)).isZero();
    }

    @Test
    void aCrashBehindAStuckKeyRepeatsOnlyWhatWasSettledSinceTheLastCheckpoint() {
        Simulation bus = bus(Ordering.KEY);
        bus.script = (subscription, event) -> event == 0 ? ERROR : Reply.ACCEPTED;
        for (int n = 0; n < 1050; n++) {
            bus.append("k" + n % 10, any -> true);
            bus.runFor(Duration.ofMillis(10));
        }
        bus.restart(bus.instances.get(0), true);
        bus.script = (subscription, event) -> Reply.ACCEPTED;
        bus.runFor(Duration.ofSeconds(10));

        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.calls).hasSizeBetween(1052, 1151);
    }

    @Test
    void aRetryInAStrictOrderHoldsItsOwnPartitionAndNoOther() {
        Simulation bus =
                new Simulation(1, 64_000_000, 2, List.of(Simulation.subscription(0, Ordering.STRICT, 16, ONE_HOUR)));
        bus.script = (subscription, event) -> event == 0 ? ERROR : Reply.ACCEPTED;
        bus.appendForAll(10_000, 2);
        bus.runFor(Duration.ofMinutes(1));
        assertThat(bus.unsettled(0)).isEqualTo(5000);

        bus.runFor(Duration.ofHours(3));
        assertThat(bus.unsettled(0)).isZero();
        assertThat(bus.callsOf(0)).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void noEventIsLostWhenADispatchStepGivesDeferredEventsAnotherKey(boolean keyCameFromAStep, boolean restart) {
        Simulation bus = bus(Ordering.KEY);
        bus.oracle.checksOrder = false;
        bus.oracle.checksRepeats = false;
        bus.dispatchStep = event ->
                keyCameFromAStep ? event.with(Event.PARTITIONKEY, "old " + event.attribute(Event.PARTITIONKEY)) : event;
        bus.script = (subscription, event) -> event == 0 ? ERROR : Reply.ACCEPTED;
        bus.appendForAll(6000, 2);
        bus.runFor(Duration.ofMinutes(1));
        assertThat(bus.unsettled(0)).isEqualTo(3000);

        bus.dispatchStep = event -> event.with(Event.PARTITIONKEY, "new " + event.attribute(Event.PARTITIONKEY));
        if (restart) {
            bus.restart(bus.instances.get(0), false);
        }
        bus.runFor(Duration.ofHours(8));
        assertThat(bus.unsettled(0)).isZero();
    }

    @Test
    void aDeferredEventIsNotReportedAsSettledAndKeepsTheAgeOfTheBacklog() {
        Simulation bus = bus(Ordering.KEY);
        bus.script = (subscription, event) -> event == 0 ? ERROR : Reply.ACCEPTED;
        bus.appendForAll(6000, 2);
        bus.runFor(Duration.ofMinutes(1));
        DeliveryService delivery = bus.instances.get(0).delivery;
        List<String> keys = List.of("default/s0");

        var deferred = delivery.locate(keys, SimulatedInstance.ENGINE, "0", Position.of(5000), "k0");
        var settled = delivery.locate(keys, SimulatedInstance.ENGINE, "0", Position.of(5001), "k1");
        var status = delivery.statuses(keys);
        bus.runFor(Duration.ofSeconds(1));

        assertThat(deferred.join().values())
                .containsExactly(new DeliveryLocation(DeliveryLocation.Kind.WAITING, "main:0:0"));
        assertThat(settled.join().values()).containsExactly(new DeliveryLocation(DeliveryLocation.Kind.SETTLED, null));
        assertThat(status.join().get("default/s0").oldest()).containsValue(Instant.ofEpochMilli(1));
    }

    private static Simulation bus(Ordering ordering) {
        return new Simulation(
                1,
                64_000_000,
                1,
                List.of(Simulation.subscription(0, ordering, 16, ONE_HOUR, SubscriberSpec.Mode.BINARY, null, "host")));
    }
}
