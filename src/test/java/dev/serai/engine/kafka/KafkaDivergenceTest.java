package dev.serai.engine.kafka;

import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kafka loses records, and gives their offsets to other records. */
@Tag("slow")
class KafkaDivergenceTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();

    @TempDir
    Path folder;

    @AfterEach
    void close() {
        subscriber.close();
    }

    @Test
    void afterATruncationDeliveryResumesWhereTheLogsDiverge() throws Exception {
        try (KafkaServer kafka = new KafkaServer(folder, ChildProcess.freePort())) {
            String running = kafka.createLog(1);
            String down = kafka.createLog(1);
            String unread = kafka.createLog(1);
            String intact = kafka.createLog(1);
            write(kafka, unread, 0, 20);
            try (TestBus bus = start(kafka, "down", down, unread, intact)) {
                write(kafka, down, 0, 20);
                write(kafka, intact, 100, 120);
                subscriber.awaitAccepted("/down", 40);
                assertThat(fault(bus)).isEmpty();
            }
            try (TestBus bus = start(kafka, "running", running);
                    Log other =
                            new KafkaAdapter().log("other", "main", kafka.engine(intact), new DefaultCamelContext())) {
                write(kafka, running, 0, 20);
                subscriber.awaitRange("/running", 0, 20);
                other.prepare();
                for (int version = 0; version < 12; version++) {
                    other.state().write(Map.of("key", new StateStore.Entry("old", version)));
                }

                kafka.stop();
                for (String topic :
                        List.of(running, down, unread, "other." + intact + KafkaAddress.STATE_TOPIC_SUFFIX)) {
                    kafka.truncate(topic, 10);
                }
                kafka.start();
                write(kafka, running, 20, 40);
                write(kafka, down, 20, 40);
                write(kafka, unread, 40, 60);
                write(kafka, intact, 120, 121);

                try (TestBus restarted = start(kafka, "down", down, unread, intact)) {
                    subscriber.awaitRange("/down", 0, 60);
                    subscriber.awaitRange("/down", 100, 121);
                    await().untilAsserted(() ->
                            assertThat(fault(restarted)).contains("-0:10 ").doesNotContain(intact));
                    assertThat(subscriber.ids("/down")).doesNotHaveDuplicates();
                }
                subscriber.awaitRange("/running", 0, 40);
                await().untilAsserted(() -> assertThat(fault(bus)).contains(running + "-0:10 "));
                assertThat(subscriber.ids("/running")).doesNotHaveDuplicates();
                try (Log restarted =
                        new KafkaAdapter().log("other", "main", kafka.engine(intact), new DefaultCamelContext())) {
                    restarted.prepare();
                    assertThat(restarted.state().get("key").version()).isEqualTo(10);
                    await().ignoreExceptions()
                            .until(() -> other.state().get("key").version() == 12
                                    && restarted.state().get("key").version() == 12);
                }
            }
        }
    }

    @Test
    void aRecreatedTopicIsReadFromItsBeginning() throws Exception {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(1);
        try (TestBus bus = start(kafka, "s", topic)) {
            subscriber.answer(call -> call.id().equals("0") ? 410 : 204);
            write(kafka, topic, 0, 2);
            await().until(() -> !fault(bus).isEmpty());
            // The skip must not apply to the event that later gets the same offset.
            await().untilAsserted(() -> bus.command("s", "skip"));
            subscriber.awaitRange("/s", 1, 2);
        }
        recreate(kafka, topic);
        write(kafka, topic, 2, 5);
        try (TestBus bus = start(kafka, "s", topic)) {
            subscriber.awaitRange("/s", 1, 5);
            await().untilAsserted(() -> assertThat(fault(bus)).contains(topic + "-0:0 "));
            bus.command("s", "resume");

            recreate(kafka, topic);
            write(kafka, topic, 5, 10);
            subscriber.awaitRange("/s", 1, 10);
            await().untilAsserted(() -> assertThat(fault(bus)).contains(topic + "-0:0 "));
        }
    }

    @Test
    @SuppressWarnings("try")
    void aFeedThatStartsAtTheEndSkipsNothingAfterARestartOrInARecreatedTopic() throws Exception {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(1);
        write(kafka, topic, 100, 101);
        String resources = Yamls.feed("uri: '" + kafka.uri(topic) + "&autoOffsetReset=latest&groupId=" + topic + "'")
                + subscription("s", subscriber.url("/s"));
        try (TestBus bus = TestBus.ready(folder, resources);
                Admin admin = kafka.admin()) {
            await().until(() -> !admin.listConsumerGroupOffsets(topic)
                    .partitionsToOffsetAndMetadata()
                    .get()
                    .isEmpty());
        }
        write(kafka, topic, 0, 2);
        try (TestBus bus = TestBus.ready(folder, resources)) {
            subscriber.awaitRange("/s", 0, 2);
            recreate(kafka, topic);
            write(kafka, topic, 2, 8);
            subscriber.awaitRange("/s", 0, 8);
        }
        assertThat(subscriber.ids("/s")).doesNotContain("100");
    }

    private TestBus start(KafkaServer kafka, String name, String... topics) throws Exception {
        return TestBus.ready(
                folder.resolve(name),
                Yamls.engine(kafka.uri(String.join(",", topics))) + subscription("s", subscriber.url("/" + name)));
    }

    private static String fault(TestBus bus) {
        return bus.status("s").at("/stream/fault/detail").asText();
    }

    /** Writes each event in a record batch of its own. */
    private static void write(KafkaServer kafka, String topic, int from, int to) throws Exception {
        try (var producer = kafka.producer(Map.of())) {
            for (int n = from; n < to; n++) {
                producer.send(new ProducerRecord<>(topic, Events.keyed(n, "k").getBytes(UTF_8)))
                        .get();
            }
        }
    }

    private static void recreate(KafkaServer kafka, String topic) throws Exception {
        kafka.deleteTopic(topic);
        try (Admin admin = kafka.admin()) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
        }
    }
}
