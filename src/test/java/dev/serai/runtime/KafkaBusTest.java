package dev.serai.runtime;

import static dev.serai.testing.Yamls.engine;
import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Child;
import dev.serai.testing.Events;
import dev.serai.testing.Hook;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.Servers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class KafkaBusTest {
    private final KafkaServer kafka = KafkaServer.shared();
    private final Hook hook = new Hook();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        hook.close();
    }

    @Test
    void outsideRecordsOfEveryFormAreReadInPlace() throws Exception {
        String topic = kafka.createTopic(1);
        String nativeRecord = Events.json("{'topic':'t','payload':1}");
        write(
                topic,
                0,
                nativeRecord,
                null,
                "[" + Events.keyed(1, "k") + ",{}," + nativeRecord + "]",
                "[]",
                Events.keyed(2, "k"));
        try (TestBus bus = TestBus.ready(
                folder,
                engine(kafka.uri(topic))
                        + subscription("s", hook.url("/s"), "stream: {offset: 0}, ordering: strict", ""))) {
            assertThat(hook.awaitAccepted("/s", 4).get(0).event().attribute("source"))
                    .isEqualTo("/serai/engines/main");
            assertThat(hook.ids("/s")).containsExactly("main:" + topic + "-0:0", "1", "main:" + topic + "-0:2.2", "2");
            assertThat(bus.awaitDeadLetters(1))
                    .extracting(letter -> letter.get("origin"))
                    .containsExactly("main:" + topic + "-0:2.1");
            try (Admin admin = kafka.admin()) {
                await().untilAsserted(() -> assertThat(admin.listConsumerGroupOffsets("serai." + topic)
                                .partitionsToOffsetAndMetadata()
                                .get()
                                .values())
                        .as("the group's offsets, which show lag")
                        .extracting(committed -> committed.offset())
                        .containsExactly(5L));
            }
        }
    }

    @Test
    void aLaggardStopsAndResumesInsideABatchRecord() throws Exception {
        String topic = kafka.createTopic(1);
        write(
                topic,
                0,
                IntStream.range(0, 3000)
                        .mapToObj(n -> Events.keyed(n, "k"))
                        .collect(Collectors.joining(",", "[", "]")));
        String resources = engine(kafka.uri(topic)) + subscription("s", hook.url("/s"), "stream: {offset: 0}", "");
        hook.answer(call -> call.id().equals("100") ? 410 : 204);
        try (TestBus bus = TestBus.ready(folder, resources)) {
            await().until(() -> hook.calls().size() == 101);
            assertThat(bus.deadLetters()).isEmpty();
        }
        hook.answer(call -> 204);
        try (TestBus bus = TestBus.ready(folder, resources)) {
            hook.awaitAccepted("/s", 3000);
            assertThat(bus.deadLetters()).isEmpty();
        }
        assertThat(hook.ids("/s"))
                .isEqualTo(IntStream.range(0, 3000).mapToObj(String::valueOf).toList());
    }

    @Test
    void aPartitionThatAppearsLaterIsReadFromItsBeginning() throws Exception {
        String topic = kafka.createTopic(1);
        try (TestBus bus = TestBus.ready(folder, engine(kafka.uri(topic)) + subscription("s", hook.url("/s")));
                Admin admin = kafka.admin()) {
            bus.publish(Events.keyed(0, "k"));
            hook.awaitAccepted("/s", 1);
            admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                    .all()
                    .get();
            write(topic, 1, Events.keyed(1, "k"));
            assertThat(hook.awaitAccepted("/s", 2).get(1).id()).isEqualTo("1");
        }
    }

    @Test
    void aSubscriptionGoesOnFromWhatRetentionHasLeft() throws Exception {
        String topic = kafka.createTopic(1);
        String resources = engine(kafka.uri(topic)) + subscription("s", hook.url("/s"));
        TestBus.ready(folder, resources).close();
        write(topic, 0, Events.keyed(0, "k"), Events.keyed(1, "k"));
        try (Admin admin = kafka.admin()) {
            admin.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(1)))
                    .all()
                    .get();
        }
        Path config = Yamls.write(folder.resolve("config"), resources);
        try (Child bus = Child.bus(folder, config, 0, Map.of())) {
            bus.awaitOutput("s: has lost the records from main:" + topic + "-0:0 up to 1");
            assertThat(hook.awaitAccepted("/s", 1).get(0).id()).isEqualTo("1");
        }
    }

    @Test
    void instancesShareThePartitionsAndHandThemOverWithoutLossOrRepeat() throws Exception {
        String resources = engine(kafka.uri(kafka.createTopic(4))) + subscription("s", hook.url("/s"));
        AtomicInteger bySecond = new AtomicInteger();
        int published = 0;
        try (TestBus second = new TestBus(folder.resolve("second"), resources)
                .step("deliver", "serai:deliver", exchange -> bySecond.incrementAndGet())) {
            try (TestBus first = TestBus.ready(folder.resolve("first"), resources)) {
                Publishers.publishRange(first.url(), 0, published += 1000);
                hook.awaitAccepted("/s", 1);
                second.start().awaitReady();
                while (bySecond.get() == 0 && published < 200_000) {
                    Publishers.publishRange(first.url(), published, published += 100);
                    hook.awaitAccepted("/s", published - 100);
                }
                assertThat(bySecond).hasPositiveValue();
                Publishers.publishRange(first.url(), published, published += 2000);
            }
            Publishers.publishRange(second.url(), published, published += 1000);
            hook.awaitAccepted("/s", published);
        }
        assertThat(hook.ids("/s")).hasSize(published).doesNotHaveDuplicates();
        hook.assertKeysInOrder("/s");
    }

    @Test
    void aKafkaSubscriberGetsTheBindingAndTheKey() throws Exception {
        String topic = kafka.createTopic(1);
        try (TestBus bus = TestBus.ready(folder, subscription("s", kafka.uri(topic), "", "mode: binary"))) {
            bus.publish(Events.keyed(1, "kéy"));
            await().untilAsserted(() -> {
                List<String> seen = new ArrayList<>();
                kafka.readAll(
                        topic,
                        record -> Stream.of(
                                        record.key(),
                                        record.headers()
                                                .lastHeader("ce_partitionkey")
                                                .value(),
                                        record.value())
                                .forEach(bytes -> seen.add(new String(bytes, UTF_8))));
                assertThat(seen).containsExactly("kéy", "kéy", "{\"n\":1}");
            });
        }
    }

    @Test
    void theBusWaitsForABrokerThatIsAwayAndAcknowledgesNothingMeanwhile() throws Exception {
        try (KafkaServer own = new KafkaServer(Servers.HOME)) {
            own.stop();
            try (TestBus bus =
                    new TestBus(folder, engine(own.uri("orders")) + subscription("s", hook.url("/s"))).start()) {
                assertThat(Publishers.get(bus.url().resolve("/healthz")).statusCode())
                        .isEqualTo(200);
                assertThat(Publishers.get(bus.url().resolve("/readyz")).statusCode())
                        .isEqualTo(503);
                assertUnavailable(bus);
                own.start();
                Publishers.publishRange(bus.awaitReady().url(), 0, 100);
                hook.awaitAccepted("/s", 100);
                own.stop();
                assertUnavailable(bus);
                own.start();
                await().untilAsserted(() -> Publishers.publishRange(bus.url(), 100, 200));
                await().untilAsserted(() -> bus.publish(Events.keyed(200, "k")));
                await().until(() -> hook.ids("/s")
                        .containsAll(IntStream.rangeClosed(0, 200)
                                .mapToObj(String::valueOf)
                                .toList()));
            }
        }
    }

    private static void assertUnavailable(TestBus bus) {
        var response = Publishers.post(bus.url(), Events.keyed(-1, "lost").getBytes(UTF_8));
        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(response.headers().firstValue("retry-after")).isPresent();
    }

    private void write(String topic, int partition, String... values) {
        try (var producer = kafka.producer(Map.of())) {
            Stream.of(values)
                    .forEach(value -> producer.send(new ProducerRecord<>(
                            topic, partition, null, value == null ? null : value.getBytes(UTF_8))));
        }
    }
}
