package dev.serai.engine.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import dev.serai.event.Event;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TcpProxy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.XAddParams;

@Tag("slow")
class RedisLogTest extends LogContract {
    private final RedisServer redis = RedisServer.shared();
    private final String stream = redis.createLog(1);

    @Override
    protected Log open(String bus) {
        return new RedisAdapter().log(bus, "main", redis.engine(stream), new DefaultCamelContext());
    }

    @Test
    void entriesOfEveryLayoutAreRead() {
        add(Map.of("anything", Events.keyed(1, "k")));
        add(Map.of("event", Events.keyed(2, "k"), "trace", "abc"));
        add(Map.of("ce_specversion", "1.0", "ce_id", "3", "ce_source", "/s", "ce_type", "t", "data", "hello"));
        add(Map.of("ce_specversion", "1.0", "ce_id", "4", "ce_source", "/s", "ce_type", "t"));
        add(Map.of("specversion", "1.0", "id", "5", "source", "/s", "type", "t"));

        List<Event> events = readAll(log().starts());
        assertThat(ids(events)).containsExactly(1, 2, 3, 4, 5);
        assertThat(events.stream().map(Events::dataText))
                .containsExactly("{\"n\":1}", "{\"n\":2}", "hello", null, null);
    }

    @Test
    void aPositionIsShownAsTheEntrysId() {
        String id = add(Map.of("event", "x"));

        RecordBatch batch = log().read(stream, Position.of(0), log().ends().get(stream), 1, 1);
        assertThat(log().describe(batch.records().get(0).position())).isEqualTo(id);
    }

    @Test
    void trimmingByAnotherClientIsReportedButTrimmingBySeraiIsNot() {
        append(0, 2);
        Position third = log().ends().get(stream);
        append(2, 5);

        assertThat(log().trimmable().orElseThrow().trim(stream, third)).isTrue();
        assertThat(log().starts()).containsEntry(stream, third);
        assertThat(ids(readAll(Map.of(stream, third)))).containsExactly(2, 3, 4);

        try (Jedis client = redis.client();
                Log later = open("bus")) {
            later.prepare();
            client.xtrim(stream, 1, false);
            assertThatThrownBy(() -> later.read(stream, third, later.ends().get(stream), 10, 1000))
                    .isInstanceOf(PositionGoneException.class);
        }
    }

    @Test
    void aStreamThatSomebodyElseCreatedIsNeverTrimmed() {
        String foreignStream = redis.createLog(1);
        redis.write(foreignStream, "x");
        try (Log log = new RedisAdapter().log("bus", "main", redis.engine(foreignStream), new DefaultCamelContext())) {
            log.prepare();
            assertThat(log.trimmable()).isEmpty();
        }
    }

    @Test
    void largeEntriesAreFetchedAFewAtATime() {
        redis.write(stream, Collections.nCopies(40, new byte[500_000]));

        assertThat(log().read(stream, Position.of(0), log().ends().get(stream), 1000, 100 << 20)
                        .records())
                .hasSizeBetween(1, 4);
    }

    @Test
    void afterAFailoverAppendsGoToTheNewPrimary(@TempDir Path folder) throws IOException {
        try (RedisServer primary = new RedisServer(folder, ChildProcess.freePort(), "--repl-diskless-sync-delay", "0");
                RedisServer replica = new RedisServer(
                        folder, ChildProcess.freePort(), "--replicaof", "127.0.0.1", String.valueOf(primary.port()));
                Jedis primaryClient = primary.client();
                Jedis replicaClient = replica.client();
                TcpProxy proxy = new TcpProxy(primary.port());
                Log log = new RedisAdapter()
                        .log(
                                "bus",
                                "main",
                                EngineSpec.of(
                                        new EndpointUri("spring-redis://127.0.0.1:" + proxy.port()), stream, false),
                                new DefaultCamelContext())) {
            log.prepare();
            log.append(List.of(Events.parse(Events.keyed(1, "k")))).join();
            await().ignoreExceptions().until(() -> replicaClient.xlen(stream) == 1);
            replicaClient.replicaofNoOne();
            primaryClient.replicaof("127.0.0.1", replica.port());
            proxy.retarget(replica.port());

            await().ignoreExceptions()
                    .until(() -> log.append(List.of(Events.parse(Events.keyed(2, "k"))))
                                    .join()
                            == null);

            assertThat(replicaClient.xlen(stream)).isEqualTo(2);
        }
    }

    private String add(Map<String, String> fields) {
        try (Jedis client = redis.client()) {
            return client.xadd(stream, XAddParams.xAddParams(), fields).toString();
        }
    }
}
