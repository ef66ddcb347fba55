package dev.serai.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RangeRewindTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final String resources = Yamls.subscription("s", subscriber.url("/s"));

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        subscriber.close();
    }

    @Test
    void onlyTheRangesAreSentAgainAndTheBacklogFollowsAlsoAfterARestart() throws Exception {
        try (TestBus bus = TestBus.ready(folder, resources)) {
            List<String> times = IntStream.range(0, 8)
                    .mapToObj(id -> publishInANewMillisecond(bus, id))
                    .toList();
            subscriber.awaitAccepted("/s", 8);
            await().until(() -> bus.status("s").at("/stream/lag").asInt(-1) == 0);
            bus.command("s", "pause");
            bus.publish(Events.keyed(8, "k"));

            assertThat(rewind(bus, times.get(0), times.get(7), "--dry-run").err())
                    .contains("This would send 7 records again");
            assertThat(rewind(bus, times.get(4), times.get(6)).err()).contains("Sending 2 records again");
            assertThat(rewind(bus, times.get(1), times.get(2)).err()).contains("Sending 1 record again");
            assertThat(rewind(bus, times.get(2), times.get(1)).err()).contains("until must be later than since");
        }
        try (TestBus bus = TestBus.ready(folder, resources)) {
            bus.command("s", "resume");
            bus.publish(Events.keyed(9, "k"));

            assertThat(subscriber.awaitAccepted("/s", 13).stream().skip(8).map(RecordingSubscriber.Call::id))
                    .containsExactly("1", "4", "5", "8", "9");
        }
    }

    @Test
    void aRetriedKeyDoesNotReadItsLaterEventsFromOutsideTheRange() throws Exception {
        String slowRetry = Yamls.subscription(
                "s", subscriber.url("/s"), "", "retryPolicy: {backoffDuration: {type: constant, period: PT1H}}");
        try (TestBus bus = TestBus.ready(folder, slowRetry)) {
            List<String> times = IntStream.range(0, 4)
                    .mapToObj(id -> publishInANewMillisecond(bus, id))
                    .toList();
            subscriber.awaitAccepted("/s", 4);
            await().until(() -> bus.status("s").at("/stream/lag").asInt(-1) == 0);
            subscriber.answer(call -> call.id().equals("0") ? 500 : 204);
            rewind(bus, times.get(0), times.get(2));
            bus.publish(Events.keyed(4, "other"));
            subscriber.awaitAccepted("/s", 5);
        }
        subscriber.answer(call -> 204);
        try (TestBus bus = TestBus.ready(folder, slowRetry)) {
            bus.publish(Events.keyed(5, "k"));

            assertThat(subscriber.awaitAccepted("/s", 8).stream().skip(4).map(RecordingSubscriber.Call::id))
                    .containsExactly("4", "0", "1", "5");
        }
    }

    /** Returns a time that lies after all earlier events, and not after this one. */
    private static String publishInANewMillisecond(TestBus bus, int id) {
        long time = System.currentTimeMillis() + 1;
        await().pollInterval(Duration.ofMillis(1)).until(() -> System.currentTimeMillis() >= time);
        bus.publish(Events.keyed(id, "k"));
        return Instant.ofEpochMilli(time).toString();
    }

    private static Cli rewind(TestBus bus, String since, String until, String... options) {
        return Cli.on(
                bus.url(),
                Stream.concat(Stream.of("rewind", "s", "--since", since, "--until", until), Stream.of(options))
                        .toArray(String[]::new));
    }
}
