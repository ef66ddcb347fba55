package dev.serai.engine.kafka;

import static dev.serai.testing.Yamls.feed;
import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.LostRecords;
import dev.serai.engine.StateStore;
import dev.serai.testing.BrokerCluster;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaCluster;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.Servers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three brokers with Kafka's default replication settings, which fail. */
@Tag("slow")
class KafkaClusterTest {
    private static KafkaCluster kafka;

    /** A topic on all brokers, which shows when they have recovered. */
    private static String witness;

    private final RecordingSubscriber subscriber = new RecordingSubscriber();

    @TempDir
    Path folder;

    @BeforeAll
    static void start(@TempDir Path parent) {
        kafka = new KafkaCluster(parent);
        witness = kafka.createLog(1);
    }

    @AfterAll
    static void stop() {
        kafka.close();
    }

    @AfterEach
    void close() {
        subscriber.close();
        kafka.nodes().forEach(node -> {
            node.thaw();
            node.reconnect();
        });
        kafka.awaitInSync(witness);
    }

    @Nested
    class Contract extends LogContract {
        private final String topic = kafka.createLog(3);

        @Override
        protected Log open(String bus) {
            return connect(bus, topic);
        }
    }

    @Test
    void newTopicsGetThreeReplicasWhileABrokerIsDownAndWeakerOnesAreReported() throws Exception {
        String missing = Servers.uniqueName("missing");
        String single = kafka.create(new NewTopic(Servers.uniqueName("single"), 1, (short) 1));
        String lenient = kafka.create(new NewTopic(Servers.uniqueName("lenient"), 1, (short) 3));
        BrokerCluster.Node down = kafka.leader(witness);
        down.freeze();
        try (Log log = connect("bus", missing)) {
            kafka.awaitAvailable(witness);
            await().ignoreExceptions().untilAsserted(log::prepare);
        }
        // The controller now counts two brokers, as it does before the third has first started.
        down.kill();
        try (Admin admin = kafka.admin();
                Log early = connect("bus", Servers.uniqueName("early"))) {
            admin.unregisterBroker(kafka.nodes().indexOf(down) + 1).all().get();
            assertThatThrownBy(early::prepare).hasMessageContaining("Start the missing brokers");
        } finally {
            down.start();
        }
        kafka.awaitInSync(missing);
        try (Admin admin = kafka.admin();
                Log log = connect("bus", String.join(",", missing, single, lenient))) {
            for (String topic : List.of(missing, "bus." + missing + KafkaAddress.STATE_TOPIC_SUFFIX)) {
                ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
                assertThat(admin.describeTopics(List.of(topic))
                                .allTopicNames()
                                .get()
                                .get(topic)
                                .partitions()
                                .get(0)
                                .replicas())
                        .hasSize(3);
                assertThat(admin.describeConfigs(List.of(resource))
                                .all()
                                .get()
                                .get(resource)
                                .get("min.insync.replicas")
                                .value())
                        .isEqualTo("2");
            }
            log.prepare();
            assertThat(log.replicationWarnings())
                    .satisfiesExactly(
                            warning -> assertThat(warning).contains(lenient, "min.insync.replicas=1"),
                            warning -> assertThat(warning).contains(single, "1 replica"));
        }
    }

    @Test
    @SuppressWarnings("try")
    void aLeaderlessPartitionHoldsUpNoOtherAndIsReadWhenItReturns() throws Exception {
        String topic = kafka.create(new NewTopic(Servers.uniqueName("events"), Map.of(0, List.of(1), 1, List.of(2))));
        // Kafka's hash puts the key "a" in partition 0, and the key "d" in partition 1.
        String resources = Yamls.engine(kafka, topic) + subscription("old", subscriber.url("/old"));
        try (TestBus bus = TestBus.ready(folder, resources)) {
            bus.publish(Events.keyed(0, "a"));
            subscriber.awaitRange("/old", 0, 1);
        }
        write(topic, 0, 1, 2);
        BrokerCluster.Node down = kafka.nodes().get(0);
        down.freeze();
        try (Log log = connect("other", topic)) {
            await().untilAsserted(() -> assertThatThrownBy(log::ends).hasMessageContaining(topic + "-0"));
            try (TestBus bus = TestBus.ready(folder, resources + subscription("new", subscriber.url("/new")))) {
                log.prepare();
                var refused =
                        log.append(List.of(Events.parse(Events.keyed(8, "a")), Events.parse(Events.keyed(9, "d"))));
                log.append(List.of(Events.parse(Events.keyed(2, "d")), Events.parse(Events.keyed(3, "d"))))
                        .join();
                assertThatThrownBy(refused::join).hasMessageContaining(topic + "-0 has no leader");
                subscriber.awaitRange("/new", 2, 4);

                down.thaw();
                subscriber.awaitRange("/old", 0, 4);
                subscriber.awaitRange("/new", 1, 4);
                assertThat(subscriber.ids("/new")).containsExactlyInAnyOrder("1", "2", "3");
            }
        }
    }

    @Test
    void clientsLeaveALeaderThatIsCutOffFromTheClusterAndStillAnswers() throws Exception {
        Map<Integer, List<Integer>> replicas = Map.of(0, List.of(1, 2, 3));
        String topic = kafka.create(new NewTopic(Servers.uniqueName("events"), replicas));
        String source = kafka.create(new NewTopic(Servers.uniqueName("source"), replicas));
        kafka.create(new NewTopic("bus." + topic + KafkaAddress.STATE_TOPIC_SUFFIX, replicas)
                .configs(Map.of("cleanup.policy", "compact")));
        String resources =
                Yamls.engine(kafka, topic) + feed(kafka.spec(source)) + subscription("s", subscriber.url("/s"));
        try (Log log = connect("bus", topic);
                TestBus bus = TestBus.ready(folder, resources)) {
            log.prepare();
            log.state().write(Map.of("key", new StateStore.Entry("before", 0)));
            bus.publish(Events.keyed(0, "k"));
            write(source, 0, 1, 2);
            subscriber.awaitRange("/s", 0, 2);

            kafka.nodes().get(0).isolate();
            kafka.awaitAvailable(topic);
            kafka.write("bus." + topic + KafkaAddress.STATE_TOPIC_SUFFIX, "1 after");
            write(source, 0, 2, 3);
            await().ignoreExceptions().until(() -> log.state().get("k").value().equals("after"));
            subscriber.awaitRange("/s", 0, 3);
        }
    }

    @Test
    @SuppressWarnings("try")
    void anUncleanElectionIsReportedAndLosesNoStateAndNoLaterRecordOfAFeed() throws Exception {
        String topic = kafka.createLog(1);
        String resources = feed(kafka.spec(topic)) + subscription("s", subscriber.url("/s"));
        try (Log log = connect("bus", topic)) {
            log.prepare();
            log.append(List.of(Events.parse(Events.keyed(0, "k")))).join();
            log.state().write(Map.of("key", new StateStore.Entry("early", 0)));
            kafka.failOver(topic);
            assertThat(log.takeLosses()).isEmpty();

            kafka.electUncleanly(topic, () -> {
                await().ignoreExceptions()
                        .untilAsserted(() -> log.append(List.of(Events.parse(Events.keyed(1, "k"))))
                                .join());
                await().ignoreExceptions()
                        .until(() -> !log.state()
                                .write(Map.of(
                                        "key",
                                        new StateStore.Entry(
                                                "late", log.state().get("key").version())))
                                .isEmpty());
                try (TestBus bus = TestBus.ready(folder, resources)) {
                    subscriber.awaitRange("/s", 0, 2);
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
            // Another producer takes the lost offsets, so that the end of the partition shows no loss.
            write(topic, 0, 2, 10);

            assertThat(await().ignoreExceptions().until(log::takeLosses, losses -> !losses.isEmpty()))
                    .extracting(LostRecords::partition)
                    .containsExactly(topic + "-0");
            assertThat(log.takeLosses()).isEmpty();
            try (Log other = connect("bus", topic)) {
                other.prepare();
                await().ignoreExceptions()
                        .until(() -> log.state().get("key").value().equals("late")
                                && other.state().get("key").value().equals("late"));
            }
        }
        try (TestBus bus = TestBus.ready(folder, resources)) {
            subscriber.awaitRange("/s", 0, 10);
        }
    }

    private static Log connect(String bus, String topics) {
        return new KafkaAdapter().log(bus, "main", kafka.engine(topics), new DefaultCamelContext());
    }

    private static void write(String topic, int partition, int from, int to) throws Exception {
        try (var producer = kafka.producer(Map.of())) {
            for (int n = from; n < to; n++) {
                producer.send(new ProducerRecord<>(
                                topic, partition, null, Events.keyed(n, "k").getBytes(UTF_8)))
                        .get();
            }
        }
    }
}
