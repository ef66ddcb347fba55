package dev.serai.runtime;

import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Broker;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.NatsServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.Servers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.Jedis;

/** Buses on NATS and Redis engines with several partitions. */
@Tag("slow")
class PartitionedEngineTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final String stream = Servers.uniqueName("events");

    @TempDir
    Path folder;

    static Stream<Broker> brokers() {
        return Stream.of(NatsServer.shared(), RedisServer.shared());
    }

    @AfterEach
    void stop() {
        subscriber.close();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("brokers")
    void twoInstancesShareThePartitionsAndKeepEachKeyInOrder(Broker broker) throws Exception {
        try (TestBus first = instance(broker, "first")) {
            AtomicInteger published = new AtomicInteger();
            try (TestBus second = instance(broker, "second")) {
                await().until(() -> {
                    for (TestBus bus : List.of(first, second)) {
                        Publishers.publishRange(bus.url(), published.get(), published.addAndGet(50));
                    }
                    return subscriber.calls().stream()
                            .anyMatch(call -> call.query().equals("second"));
                });
                int shared = published.get();
                Publishers.publishRange(second.url(), shared, published.addAndGet(50));
                subscriber.awaitRange("/s", 0, published.get());
                assertThat(subscriber.calls())
                        .filteredOn(call -> Integer.parseInt(call.id()) >= shared)
                        .extracting(RecordingSubscriber.Call::query)
                        .contains("first", "second");
                Publishers.publishRange(first.url(), published.get(), published.addAndGet(1000));
            }
            subscriber.awaitRange("/s", 0, published.get());
        }
        subscriber.assertKeysInOrder("/s");
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("brokers")
    void theCommandsCoverAllPartitionsAndAnotherNumberDoesNotStart(Broker broker) throws Exception {
        String resources = engine(broker, "partitions: 4") + subscription("s", subscriber.url("/s"));
        try (TestBus bus = TestBus.ready(folder, resources)) {
            assertThat(bus.post(Events.batch(Events.keyed(-1, "a"), Events.keyed(-2, "b")))
                            .statusCode())
                    .isEqualTo(400);
            Publishers.publishRange(bus.url(), 0, 50);
            await().until(() -> bus.status("s").at("/counts/delivered").asInt() == 50);
            await().untilAsserted(() ->
                    assertThat(bus.status("s").at("/stream/partitions")).hasSize(4));

            bus.publish(Events.keyed(50, "a"));
            await().untilAsserted(() ->
                    assertThat(Cli.on(bus.url(), "explain", "50").out()).contains("delivered"));
            assertThat(Cli.on(bus.url(), "rewind", "s", "--offset", "0").exit()).isZero();
            subscriber.awaitAccepted("/s", 102);
        }
        assertThat(Cli.run("find", "--engine", broker.engine(stream).uri().text(), "--stream", stream, "--id", "50")
                        .exit())
                .isZero();
        assertThat(Cli.run(
                                "positions",
                                "--config",
                                Yamls.write(folder.resolve("now"), resources).toString(),
                                "--data",
                                folder.resolve("data").toString())
                        .out()
                        .lines())
                .filteredOn(line -> line.contains("default/s"))
                .hasSize(4);

        try (TestBus changed = new TestBus(folder, resources.replace("partitions: 4", "partitions: 2"))) {
            assertThatThrownBy(() -> changed.start().awaitReady()).hasStackTraceContaining("Set partitions: 4");
        }
    }

    @Test
    void noIdlePartitionWaitsForTheReadOfAnother() throws Exception {
        try (RedisServer redis = new RedisServer(folder, ChildProcess.freePort());
                Jedis client = redis.client();
                TestBus bus = TestBus.ready(
                        folder, engine(redis, "partitions: 32") + subscription("s", subscriber.url("/s")))) {
            await().until(() -> client.info("clients").contains("blocked_clients:32"));

            Publishers.publishRange(bus.url(), 0, 50);
            subscriber.awaitRange("/s", 0, 50);
        }
    }

    @Test
    void maxBytesLimitsAllPartitionsTogetherAndEachIsTrimmedOnlyAsFarAsItsReadersAllow() throws Exception {
        RedisServer redis = RedisServer.shared();
        String last = stream + ":partition:3";
        try (TestBus bus = TestBus.ready(
                        folder,
                        engine(redis, "partitions: 4, maxBytes: 1000000") + subscription("s", subscriber.url("/s")));
                Jedis client = redis.client()) {
            new TestBus(folder.resolve("other"), Yamls.engine(redis, last) + subscription("s", "log:s"))
                    .set("name", "other")
                    .start()
                    .awaitReady()
                    .close();
            bus.command("s", "pause");
            IntStream.range(0, 4)
                    .forEach(n -> bus.publish(
                            Events.structured(String.valueOf(n), "t", "'data':'" + "x".repeat(290_000) + "'")));
            await().until(() -> bus.post(Events.keyed(-1, "a")).body(), body -> body.contains("maxBytes"));

            bus.command("s", "resume");

            await().until(() -> bus.post(Events.keyed(4, "a")).statusCode() == 202);
            subscriber.awaitRange("/s", 0, 5);
            assertThat(client.xrange(last, "-", "+", 1).get(0).getFields().get("event"))
                    .hasSizeGreaterThan(290_000);
        }
    }

    private TestBus instance(Broker broker, String name) throws Exception {
        return TestBus.ready(
                folder.resolve(name),
                engine(broker, "partitions: 4") + subscription("s", subscriber.url("/s?" + name)));
    }

    private String engine(Broker broker, String fields) {
        return Yamls.resource("Engine", "main", broker.spec(stream) + ", " + fields);
    }
}
