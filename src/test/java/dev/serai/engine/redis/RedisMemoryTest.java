package dev.serai.engine.redis;

import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.Jedis;

@Tag("slow")
class RedisMemoryTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"noeviction, 0", "volatile-lru, 14000000"})
    void settledEventsAreTrimmedToFitMaxmemory(String policy, int otherBytes) throws Exception {
        String data = "'data':'" + "x".repeat(100_000) + "'";
        try (RedisServer redis = new RedisServer(
                        folder,
                        ChildProcess.freePort(),
                        "--maxmemory",
                        "20mb",
                        "--maxmemory-policy",
                        policy,
                        "--appendonly",
                        "no");
                Jedis client = redis.client();
                TestBus bus =
                        TestBus.ready(folder, Yamls.engine(redis, "events") + subscription("s", "log:s?level=OFF"))) {
            for (int n = 0; n < otherBytes / 100_000; n++) {
                client.set("other" + n, "x".repeat(90_000));
            }
            AtomicInteger accepted = new AtomicInteger();
            await().pollInterval(Duration.ofMillis(1))
                    .until(
                            () -> accepted.addAndGet(
                                    bus.post(Events.structured("e" + accepted, "t", data))
                                                            .statusCode()
                                                    == 202
                                            ? 1
                                            : 0),
                            count -> count == 220);
        }
    }

    @Test
    void aServerThatIsOutOfMemoryStillTakesLeasesAndCheckpoints() {
        try (RedisServer redis = new RedisServer(folder, ChildProcess.freePort(), "--maxmemory", "1");
                Log log = new RedisAdapter().log("bus", "main", redis.engine("events"), new DefaultCamelContext())) {
            log.prepare();
            assertThatThrownBy(log.append(List.of(Events.parse(Events.keyed(1, "k"))))::join)
                    .hasMessageContaining("OOM");
            assertThat(log.state().write(Map.of("key", new StateStore.Entry("value", 0))))
                    .containsExactly("key");
        }
    }

    @Test
    void keysThatTheServerCanEvictLeaveRoomForTheStream() {
        try (RedisServer redis = new RedisServer(
                        folder,
                        ChildProcess.freePort(),
                        "--maxmemory",
                        "8000000",
                        "--maxmemory-policy",
                        "volatile-lru",
                        "--appendonly",
                        "no");
                Jedis client = redis.client();
                Log log = new RedisAdapter().log("bus", "main", redis.engine("events"), new DefaultCamelContext())) {
            log.prepare();
            for (int n = 0; n < 200; n++) {
                client.setex("cached" + n, 3600, "x".repeat(50_000));
            }
            assertThat(log.trimmable().orElseThrow().capacities().get(0).bytes())
                    .isEqualTo(3_000_000);
        }
    }
}
