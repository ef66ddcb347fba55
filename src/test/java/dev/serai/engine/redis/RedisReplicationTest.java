package dev.serai.engine.redis;

import static dev.serai.testing.Yamls.resource;
import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.BrokerProducer;
import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogContract;
import dev.serai.engine.LogRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import dev.serai.engine.StateStore;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TcpProxy;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

@Tag("slow")
class RedisReplicationTest {
    private static final List<Event> EVENT = List.of(Events.parse(Events.keyed(1, "k")));

    @TempDir
    Path folder;

    @Test
    void aLostReplicaIsMissedEvenByANewInstanceUntilTheEngineAcceptsFewer() throws Exception {
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort());
                RedisServer replica = primary.startReplica(folder)) {
            try (Log log = open(primary)) {
                log.append(EVENT).join();
            }
            replica.stop();

            try (Log log = open(primary)) {
                assertThatThrownBy(log.append(EVENT)::join).hasMessageContaining("minReplicas");
                assertThatThrownBy(() -> log.state().write(Map.of("key", new StateStore.Entry("value", 0))))
                        .hasMessageContaining("minReplicas");
            }
            try (TestBus bus =
                    TestBus.ready(folder, resource("Engine", "main", primary.spec("events") + ", minReplicas: 0"))) {
                assertThat(bus.post(Events.keyed(2, "k")).statusCode()).isEqualTo(202);
            }
        }
    }

    @Test
    void oneReplicaDoesNotConfirmForAnotherThatMayJustHaveBeenPromoted() {
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort());
                RedisServer first = primary.startReplica(folder);
                RedisServer second = primary.startReplica(folder);
                Jedis promoted = first.client();
                Log log = open(primary)) {
            log.append(EVENT).join();
            promoted.replicaofNoOne();

            assertThatThrownBy(log.append(EVENT)::join).hasMessageContaining("1 of 2");
            try (Jedis client = primary.client()) {
                client.hincrBy("serai:{events}", "replicasMissingSince", -15);
            }
            log.append(EVENT).join();
            assertThat(second.texts("events")).hasSize(3);
        }
    }

    @Test
    void aReplicaIsWaitedForFromTheFirstWriteThatSeesItAndNotAfterItsPromotion() {
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort());
                RedisServer first = primary.startReplica(folder);
                Log log = open(primary)) {
            log.append(EVENT).join();
            try (RedisServer second = primary.startReplica(folder);
                    Jedis promoted = second.client();
                    Jedis remaining = first.client()) {
                log.append(EVENT).join();
                promoted.replicaofNoOne();
                assertThatThrownBy(log.append(EVENT)::join).hasMessageContaining("1 of 2");

                remaining.replicaof("127.0.0.1", second.port());
                await().until(() -> promoted.info("replication").contains("state=online"));
                try (Log onPromoted = open(second)) {
                    onPromoted.append(EVENT).join();
                }
            }
        }
    }

    @Test
    void anEntryThatNoReplicaConfirmedIsNeitherConsumedNorReportedAsLost() throws IOException {
        Set<String> owned = new HashSet<>();
        List<LogRecord> consumed = new ArrayList<>();
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort());
                RedisServer replica = primary.startReplica(folder);
                Jedis promoted = replica.client();
                TcpProxy proxy = new TcpProxy(primary.port());
                Log log = open(
                        EngineSpec.of(new EndpointUri("spring-redis://127.0.0.1:" + proxy.port()), "events", false));
                LogConsumer consumer = log.subscribe(LogContract.listener(owned))) {
            await().pollInSameThread()
                    .until(() -> consumer.poll(Duration.ofMillis(50)).isEmpty() && !owned.isEmpty());
            log.append(EVENT).join();
            Position end = log.ends().get("events");
            String history = log.checkHistories(owned, Map.of()).get("events").current();
            promoted.replicaofNoOne();
            CompletableFuture<Void> unconfirmed = log.append(EVENT);
            await().until(() -> primary.texts("events").size() == 2);

            consumer.open("events", end, history);
            do {
                consumer.poll(Duration.ofMillis(200)).forEach(batch -> consumed.addAll(batch.records()));
            } while (!unconfirmed.isDone());
            assertThat(unconfirmed).isCompletedExceptionally();
            assertThat(consumed).isEmpty();

            proxy.retarget(replica.port());
            primary.stop();
            promoted.hdel("serai:{events}", "replicas");
            assertThat(log.takeLosses()).isEmpty();
        }
    }

    @Test
    void aSubscribersEntryCountsOnlyOnceTheReplicasConfirmIt() {
        RawRecord record = new RawRecord(Binding.KAFKA, List.of(), null, new byte[1]);
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort());
                RedisServer first = primary.startReplica(folder);
                Jedis client = first.client();
                BrokerProducer producer = producer(primary.subscriber("out.{type}"))) {
            producer.send("a", record).join();
            try (RedisServer second = primary.startReplica(folder)) {
                await().until(() -> "2".equals(client.hget("serai:out.{type}", "replicas")));
                assertThat(second.texts("out.a")).hasSize(1);
            }

            assertThatThrownBy(producer.send("b", record)::join).hasMessageContaining("1 of 2");
            try (BrokerProducer lenient = producer(primary.subscriber("out.{type}") + "&minReplicas=0")) {
                lenient.send("b", record).join();
            }
            assertThatThrownBy(() -> producer(primary.subscriber("out") + "&minReplicas=-1"))
                    .hasMessageContaining("minReplicas must be");
        }
    }

    @Test
    void callsToAFrozenServerEndAlsoWhileTheyBlockOrFillTheSocket() {

        try (RedisServer server = new RedisServer(folder, ChildProcess.freePort());
                Jedis client = server.client();
                RedisConnections redis =
                        new RedisConnections(new EndpointUri(server.uri()), new DefaultCamelContext());
                RedisPartition partition =
                        new RedisPartition(redis, "events", server.engine("events"), new RedisMemory(redis));
                PartitionReader reader = partition.newReader()) {
            partition.append(EVENT).join();
            reader.seek("events", Position.of(0));
            reader.next(Duration.ZERO);
            CompletableFuture<RecordBatch> blocked = CompletableFuture.supplyAsync(
                    () -> reader.next(Duration.ofSeconds(4)), task -> new Thread(task).start());
            await().until(() -> client.info("clients").contains("blocked_clients:1"));

            // An argument is converted to text once the connection has passed the pool's test.
            Object freezing = new Object() {
                @Override
                public String toString() {
                    server.signal("STOP");
                    return "x".repeat(20_000_000);
                }
            };
            CompletableFuture<?> written =
                    CompletableFuture.runAsync(() -> redis.eval("return {}", List.of(), List.of(freezing)));
            try {
                await().until(() -> blocked.isCompletedExceptionally() && written.isCompletedExceptionally());
            } finally {
                server.signal("CONT");
            }
        }
    }

    @Test
    void aSingleServerIsNotWaitedForAndOneThatHidesItsReplicasIsNotTrusted() {
        try (RedisServer single = new RedisServer(folder, ChildProcess.freePort());
                Jedis client = single.client();
                Log log = open(single)) {
            log.append(EVENT).join();
            assertThat(client.info("commandstats")).contains("cmdstat_xadd").doesNotContain("cmdstat_wait");

            client.aclSetUser("default", "-info");
            await().untilAsserted(() ->
                    assertThatThrownBy(log.append(EVENT)::join).hasMessageContaining("allow INFO, or set minReplicas"));
        }
    }

    @Test
    void aFeedGoesOnWithoutTheReplicaOfItsSource() throws Exception {
        try (RedisServer source = new RedisServer(folder, ChildProcess.freePort());
                RedisServer replica = source.startReplica(folder);
                RecordingSubscriber subscriber = new RecordingSubscriber()) {
            try (Log log = open(source)) {
                log.append(EVENT).join();
            }
            replica.stop();

            try (TestBus bus = TestBus.ready(
                    folder, Yamls.feed(source.spec("events")) + subscription("s", subscriber.url("/s")))) {
                await().until(() -> {
                    source.write("events", Events.keyed(2, "k"));
                    return subscriber.ids("/s").contains("2");
                });
                assertThat(bus.deadLetters()).isEmpty();
            }
        }
    }

    private static BrokerProducer producer(String uri) {
        return new RedisAdapter().producer(new EndpointUri(uri), new DefaultCamelContext());
    }

    private static Log open(RedisServer server) {
        return open(server.engine("events"));
    }

    private static Log open(EngineSpec spec) {
        Log log = new RedisAdapter().log("bus", "main", spec, new DefaultCamelContext());
        log.prepare();
        return log;
    }
}
