package dev.serai.engine.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.Defaults;
import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.StateStore;
import dev.serai.event.Event;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Servers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class KafkaLogTest extends LogContract {
    private final KafkaServer kafka = KafkaServer.shared();
    private final String topic = kafka.createLog(3);

    @Override
    protected Log open(String bus) {
        return open(bus, topic, EngineSpec.Format.STRUCTURED);
    }

    @Test
    void aForeignRecordInTheStateTopicHidesNoState() throws Exception {
        String bus = Servers.uniqueName("bus");
        try (Log log = open(bus);
                Admin admin = kafka.admin();
                var producer = kafka.producer(Map.of())) {
            log.prepare();
            log.state().write(Map.of("a", new StateStore.Entry("one", 0)));
            String state = admin.listTopics().names().get().stream()
                    .filter(name -> name.contains(bus) && name.endsWith(KafkaAddress.STATE_TOPIC_SUFFIX))
                    .findAny()
                    .orElseThrow();
            for (String record : List.of("a=garbage", "other=not a version", "b=1 two")) {
                String[] parts = record.split("=", 2);
                producer.send(new ProducerRecord<>(state, parts[0].getBytes(UTF_8), parts[1].getBytes(UTF_8)))
                        .get();
            }
            assertThat(log.state().read(""))
                    .containsEntry("a", new StateStore.Entry("one", 1))
                    .containsEntry("b", new StateStore.Entry("two", 1))
                    .doesNotContainKey("other");
        }
    }

    @Test
    void aMissingTopicIsCreatedAndBinaryFormatWritesHeaders() {
        String missing = Servers.uniqueName("missing");
        try (Log log = open("bus", missing, EngineSpec.Format.BINARY)) {
            log.prepare();
            log.append(List.of(event(1, "k"))).join();
        }
        List<String> seen = new ArrayList<>();
        kafka.readAll(
                missing,
                record -> Stream.of(
                                record.key(),
                                record.headers().lastHeader("ce_id").value(),
                                record.value())
                        .forEach(bytes -> seen.add(new String(bytes, UTF_8))));
        assertThat(seen).containsExactly("k", "1", "{\"n\":1}");
    }

    @Test
    void anEventWithoutDataIsNotWrittenAsATombstone() {
        try (Log log = open("bus", topic, EngineSpec.Format.BINARY)) {
            log.prepare();
            log.append(List.of(Events.parse(Events.structured("1", "t", "'subject':'k'"))))
                    .join();
        }
        List<byte[]> values = new ArrayList<>();
        kafka.read(topic, values::add);
        assertThat(values).hasSize(1).doesNotContainNull();
        assertThat(Events.parse(new String(values.get(0), UTF_8)).dataBytes()).isNull();
    }

    @Test
    void anEventTooLargeForTheTopicFailsItsWholeBatchAndNoOther() {
        Event large = Events.parse(Events.structured("9", "t", "'data':'" + "x".repeat(1_100_000) + "'"));
        var before = log().append(List.of(event(0, "k"), event(1, "k")));
        var oversized = log().append(List.of(event(2, "k"), large));
        var after = log().append(List.of(event(3, "k"), event(4, "k")));
        for (var refused : List.of(oversized, log().append(List.of(large)))) {
            assertThatThrownBy(refused::join)
                    .cause()
                    .isInstanceOfSatisfying(
                            AppendException.class, e -> assertThat(e.kind()).isEqualTo(AppendException.Kind.TOO_LARGE));
        }
        before.join();
        after.join();
        await().untilAsserted(() -> assertThat(ids(readAll(log().starts()))).containsExactly(0, 1, 3, 4));
    }

    @Test
    void recordsThatRetentionHasDeletedAreReported() throws Exception {
        append(0, 5);
        String partition = usedPartition();
        // Finding the partition has left its records in the log's buffers.
        log().checkHistories(Set.of(), Map.of());
        try (Admin admin = kafka.admin()) {
            admin.deleteRecords(Map.of(KafkaRecords.parsePartition(partition), RecordsToDelete.beforeOffset(3)))
                    .all()
                    .get();
        }
        assertThatThrownBy(() -> log().read(partition, Position.of(1), Position.of(5), 10, 1000))
                .isInstanceOfSatisfying(
                        PositionGoneException.class,
                        gone -> assertThat(gone.earliest()).isEqualTo(Position.of(3)));
    }

    @Test
    void ofTwoWritersOneWinsAndCompactionWouldKeepItsValue() {
        try (Log other = open("bus")) {
            other.prepare();
            assertThat(log().state().write(Map.of("key", new StateStore.Entry("winner", 0))))
                    .containsOnly("key");
            assertThat(other.state().write(Map.of("key", new StateStore.Entry("loser", 0))))
                    .isEmpty();
            assertThat(other.state().read("")).isEqualTo(Map.of("key", new StateStore.Entry("winner", 1)));
        }
        List<String> values = new ArrayList<>();
        kafka.readAll("bus." + topic + ".serai-state", record -> values.add(new String(record.value(), UTF_8)));
        assertThat(values).containsExactly("1 winner", "1 loser", "1 winner");
    }

    @Test
    void anotherBusHasItsOwnState() {
        log().state().write(Map.of("key", new StateStore.Entry("mine", 0)));
        try (Log other = open("other", topic, EngineSpec.Format.STRUCTURED)) {
            other.prepare();
            assertThat(other.state().read("")).isEmpty();
        }
    }

    @Test
    void aStateTopicWithTheDeletePolicyIsRefused() throws Exception {
        try (Admin admin = kafka.admin();
                Log misconfigured = open("forgetful", topic, EngineSpec.Format.STRUCTURED)) {
            admin.createTopics(List.of(new NewTopic("forgetful." + topic + ".serai-state", 1, (short) 1)))
                    .all()
                    .get();
            assertThatThrownBy(misconfigured::prepare).hasMessageContaining("set its cleanup.policy to compact");
        }
    }

    @Test
    void anOutsideProducersAbortedRecordsAreNotRead() {
        try (var producer = kafka.producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(
                    new ProducerRecord<>(topic, 0, null, Events.keyed(1, "k").getBytes(UTF_8)));
            producer.flush();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(
                    new ProducerRecord<>(topic, 0, null, Events.keyed(2, "k").getBytes(UTF_8)));
            producer.commitTransaction();
        }
        await().untilAsserted(() -> assertThat(ids(readAll(log().starts()))).containsExactly(2));
    }

    private Log open(String bus, String name, EngineSpec.Format format) {
        EngineSpec spec = new EngineSpec(
                new EndpointUri(kafka.uri(name)), null, format, false, null, null, null, null, null, Defaults.NONE);
        return new KafkaAdapter().log(bus, "main", spec, new DefaultCamelContext());
    }
}
