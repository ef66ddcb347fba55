package dev.serai.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Events;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.Servers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** Each instance gives the state of a subscription on the whole bus. */
@Tag("slow")
class InstancesStatusTest {
    private final RedisServer redis = RedisServer.shared();
    private final String stream = Servers.uniqueName("events");

    @TempDir
    Path folder;

    @Test
    void anInstanceReportsTheFailuresAndTheBacklogOfAnotherAndShowsADeadOneAsUnknown() throws Exception {
        try (Jedis client = redis.client()) {
            client.hset(
                    "serai:state:{" + stream + "}",
                    "instances",
                    Events.json(
                            "1 {'format':1,'members':{'dead':{'slot':0,'beat':0,'renewedAt':'2020-01-01T00:00:00Z','partitions':{'main':2}}}}"));
        }
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                TestBus healthy = instance("healthy", subscriber)) {
            subscriber.answer(call -> call.path().equals("/failing") ? 401 : 204);
            await().until(() -> healthy.status("s").get("state").asText(), "delivering"::equals);
            assertThat(states(healthy.status("s"))).containsExactlyInAnyOrder("delivering", "unknown");

            try (TestBus failing = instance("failing", subscriber)) {
                await().until(
                                () -> healthy.status("s").get("instances").findValuesAsText("partitions"),
                                List.of("1", "1")::equals);
                Publishers.publishRange(healthy.url(), 0, 100);

                for (TestBus bus : List.of(healthy, failing)) {
                    await().untilAsserted(() -> {
                        JsonNode status = bus.status("s");
                        assertThat(status.get("state").asText()).isEqualTo("circuit-open");
                        assertThat(status.at("/lastError/detail").asText()).isEqualTo("the subscriber answered 401");
                        assertThat(states(status)).contains("delivering", "circuit-open");
                        assertThat(status.at("/stream/lag").asInt())
                                .isEqualTo(100 - subscriber.accepted("/healthy").size());
                        assertThat(status.at("/stream/lagSeconds").asInt()).isPositive();
                    });
                }
            }
            await().until(() -> healthy.status("s").get("state").asText(), "delivering"::equals);
        }
    }

    private static List<String> states(JsonNode status) {
        return status.get("instances").findValuesAsText("state");
    }

    private TestBus instance(String name, RecordingSubscriber subscriber) throws Exception {
        return TestBus.ready(
                folder.resolve(name),
                Yamls.resource("Engine", "main", redis.spec(stream) + ", partitions: 2")
                        + Yamls.subscription("s", subscriber.url("/" + name)));
    }
}
