package dev.serai.engine.redis;

import static dev.serai.testing.Yamls.resource;
import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.event.Event;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
                Jedis remaining = second.client();
                Log log = open(primary)) {
            log.append(EVENT).join();
            promoted.replicaofNoOne();

            assertThatThrownBy(log.append(EVENT)::join).hasMessageContaining("1 of 2");
            await().until(() -> remaining.hexists("serai:{events}", "replicasMissingSince")
                    || log.append(EVENT).handle((done, failure) -> false).join());
            try (Jedis client = primary.client()) {
                client.hincrBy("serai:{events}", "replicasMissingSince", -15);
            }
            await().ignoreExceptions().untilAsserted(() -> log.append(EVENT).join());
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

    private static Log open(RedisServer server) {
        Log log = new RedisAdapter().log("bus", "main", server.engine("events"), new DefaultCamelContext());
        log.prepare();
        return log;
    }
}
