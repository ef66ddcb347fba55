package dev.serai.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.config.compile.StartPosition;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec.Ordering;
import dev.serai.consume.SimulatedInstance;
import dev.serai.event.Event;
import dev.serai.subscriber.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random failures of subscribers, rebalances, crashes, reloads and commands, on one to four shards and two instances. */
class SimulationTest {
    private static final RetryPolicy NO_BREAKER = new RetryPolicy(3, null, RetryPolicy.DEFAULT.backoffDuration(), null);

    @Test
    void everyEventIsSettledInOrderAndRepeatedOnlyAfterACrash() {
        simulate(0, 60);
    }

    @Test
    @Tag("slow")
    void theSameHoldsForHundredsOfSeeds() {
        simulate(Integer.getInteger("firstSeed", 60), Integer.getInteger("seeds", 250));
    }

    private static void simulate(int firstSeed, int endSeed) {
        IntStream.range(firstSeed, endSeed).forEach(seed -> {
            try {
                simulate(seed);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        });
    }

    private static void simulate(int seed) {
        Random random = new Random(seed * 7919L);
        int count = random.nextInt(1, 6);
        List<Subscription> subscriptions = new ArrayList<>(IntStream.range(0, count)
                .mapToObj(n -> randomSubscription(n, random))
                .toList());
        boolean tinyMemory = random.nextInt(3) == 0;
        int maxEventBytes = tinyMemory ? 2000 : 12_000;
        Simulation bus = new Simulation(
                seed,
                new DeliveryLimits(
                        tinyMemory ? random.nextInt(20_000, 400_000) : 2_500_000, random.nextInt(16, 100), 16),
                random.nextInt(1, 5),
                random.nextInt(1, 7),
                subscriptions);
        boolean stepChangesKeys = random.nextInt(6) == 0;
        // Without memory for deferred keys, or with keys that a checkpoint cannot list, a cursor may move back over
        // settled events.
        bus.oracle.checksRepeats = !tinyMemory && !stepChangesKeys;
        bus.dispatchStep = keyStep(stepChangesKeys ? "'" : "");
        // Nothing may be lost either if a user keeps changing that step and the subscriptions' settings.
        boolean keepsChanging = random.nextInt(6) == 0;
        bus.oracle.checksRepeats &= !keepsChanging;
        bus.oracle.checksOrder = !keepsChanging;
        if (random.nextInt(4) == 0) {
            String padding = "x".repeat(maxEventBytes);
            bus.deliverStep = event -> event.getId().endsWith("3") ? event.with("padding", padding) : event;
        }
        bus.startInstance();
        int keys = random.nextInt(1, 60);
        for (int round = 0; round < 25; round++) {
            scriptFailures(bus, random);
            if (keepsChanging && random.nextInt(3) == 0) {
                bus.dispatchStep = keyStep("'".repeat(random.nextInt(3)));
                subscriptions.set(round % count, randomSubscription(round % count, random));
                bus.reload(List.copyOf(subscriptions));
            }
            for (int events = random.nextInt(80); events > 0; events--) {
                String key = random.nextInt(20) == 0 ? null : "k" + (random.nextBoolean() ? 0 : random.nextInt(keys));
                bus.append(key, maxEventBytes >> random.nextInt(4), subscription -> random.nextInt(4) > 0);
                bus.runFor(Duration.ofMillis(random.nextInt(3)));
            }
            disturb(bus, subscriptions, random);
            bus.runFor(Duration.ofMillis(random.nextInt(4000)));
        }
        bus.deadLetterQueueIsUp = () -> true;
        bus.script = (subscription, event) -> Reply.ACCEPTED;
        bus.latency = (subscription, event) -> Duration.ofMillis(1);
        for (int i = 0;
                i < 200 && !IntStream.range(-1, count).allMatch(n -> bus.unsettled(n) == 0 && bus.isAtRest(n));
                i++) {
            bus.runFor(Duration.ofSeconds(5));
        }
        assertThat(IntStream.range(-1, count).map(bus::unsettled))
                .as("unsettled events")
                .containsOnly(0);
        assertThat(IntStream.range(-1, count).filter(n -> !bus.isAtRest(n)))
                .as("subscriptions that are not at rest")
                .isEmpty();
    }

    /** Returns a dispatch step that appends to every key. */
    private static UnaryOperator<Event> keyStep(String suffix) {
        return event -> event.attribute(Event.PARTITIONKEY) == null
                ? event
                : event.with(Event.PARTITIONKEY, event.attribute(Event.PARTITIONKEY) + suffix);
    }

    private static Subscription randomSubscription(int number, Random random) {
        return Simulation.subscription(
                number,
                List.of(Ordering.KEY, Ordering.KEY, Ordering.STRICT, Ordering.NONE)
                        .get(random.nextInt(4)),
                random.nextInt(1, 20),
                random.nextBoolean() ? RetryPolicy.DEFAULT : NO_BREAKER,
                random.nextInt(4) == 0 ? SubscriberSpec.Mode.BATCH : SubscriberSpec.Mode.BINARY,
                random.nextInt(6) == 0 ? 100.0 : null,
                "host" + random.nextInt(2));
    }

    private static void scriptFailures(Simulation bus, Random random) {
        int down = random.nextInt(12);
        int slow = random.nextInt(6);
        boolean deadLetterQueueIsUp = random.nextInt(4) > 0;
        bus.deadLetterQueueIsUp = () -> deadLetterQueueIsUp;
        bus.latency = (subscription, event) -> Duration.ofMillis(random.nextInt(subscription == slow ? 300 : 3));
        bus.script = (subscription, event) -> {
            int roll = random.nextInt(100);
            if (subscription == down || roll == 0) {
                return random.nextInt(20) == 0 ? null : Reply.unavailable("refused");
            }
            return roll < 3 || event % 97 == 0
                    ? Reply.ofStatus(500, null, roll == 1 && random.nextInt(4) == 0 ? Duration.ofSeconds(2) : null)
                    : Reply.ACCEPTED;
        };
    }

    private static void disturb(Simulation bus, List<Subscription> subscriptions, Random random) {
        int index = random.nextInt(2);
        SimulatedInstance instance = bus.instances.get(index);
        Subscription subscription = subscriptions.get(random.nextInt(subscriptions.size()));
        Duration pause = Duration.ofMillis(random.nextInt(3000));
        switch (random.nextInt(24)) {
            case 0, 1, 2 -> bus.move(random.nextInt(bus.log.wanted.size()), instance);
            case 3, 4 -> bus.restart(instance, false);
            case 5 -> bus.restart(instance, true);
            case 6 -> {
                bus.isolate(instance, bus.instances.get(1 - index));
                bus.runFor(pause);
                instance.connected = true;
            }
            case 7 -> {
                instance.reconciler.pause(subscription);
                bus.runFor(pause);
                instance.reconciler.resume(subscription);
            }
            case 8 -> {
                // An outcome that arrives after the cursor has been removed is in no checkpoint.
                bus.oracle.allowRepeats(Duration.ZERO, pause.plusSeconds(2));
                bus.reload(subscriptions.stream()
                        .filter(other -> !other.equals(subscription))
                        .toList());
                bus.runFor(pause);
                bus.reload(subscriptions);
            }
            case 9 -> {
                if (random.nextInt(4) == 0) {
                    bus.oracle.allowRepeats(Duration.ofDays(1), Duration.ofSeconds(3));
                    instance.reconciler.commands().rewind(subscription, new StartPosition.Offset(0), null, false);
                }
            }
            default -> {}
        }
    }
}
