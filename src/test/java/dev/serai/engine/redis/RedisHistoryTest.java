package dev.serai.engine.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.HistoryCheck;
import dev.serai.engine.Log;
import dev.serai.engine.LostRecords;
import dev.serai.engine.Position;
import dev.serai.state.CheckpointStore;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SubscriptionStateStore;
import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RedisServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.params.RestoreParams;

/**
 * A stream whose end Redis has discarded. The tests restore an earlier copy of the stream, and leave the state, as a failover in a
 * cluster does. The stream's last id lies in the future, so that new entries get the ids of the lost ones, as under a slow clock.
 */
@Tag("slow")
class RedisHistoryTest {
    private final RedisServer redis = RedisServer.shared();
    private final String stream = redis.createLog(1);
    private final Jedis client = redis.client();
    private final Log log = open();

    @TempDir
    Path folder;

    @BeforeEach
    void putTheClockBehind() {
        client.sendCommand(() -> "XSETID".getBytes(UTF_8), stream, (System.currentTimeMillis() + 3_600_000) + "-0");
    }

    @AfterEach
    void close() {
        log.close();
        client.close();
    }

    @ParameterizedTest
    @CsvSource({"false, true", "false, false", "true, true"})
    void entriesWithTheIdsOfLostOnesAreDelivered(boolean feed, boolean running) throws Exception {
        try (RecordingSubscriber subscriber = new RecordingSubscriber()) {
            String resources = (feed ? Yamls.feed(redis.spec(stream)) : Yamls.engine(redis, stream))
                    + Yamls.subscription("s", subscriber.url("/s"));
            byte[] copy;
            try (TestBus bus = TestBus.ready(folder, resources)) {
                add(0, 10);
                subscriber.awaitRange("/s", 0, 10);
                copy = client.dump(stream);
                add(10, 20);
                subscriber.awaitRange("/s", 0, 20);
                if (running) {
                    restoreAndAdd(copy, 20, 40);
                    subscriber.awaitRange("/s", 0, 40);
                    assertThat(bus.deadLetters()).isEmpty();
                    return;
                }
            }
            restoreAndAdd(copy, 20, 40);
            try (TestBus bus = TestBus.ready(folder, resources)) {
                subscriber.awaitRange("/s", 0, 40);
                await().untilAsserted(
                                () -> assertThat(bus.status("s").toString()).contains("may have lost events"));
            }
        }
    }

    @Test
    void aShortLossInALongHistoryRepeatsLittle() {
        assertThat(check(null))
                .as("a position from a release without histories")
                .extracting(HistoryCheck::sharedUntil, HistoryCheck::lost)
                .containsExactly(Position.SEALED, false);
        String history = null;
        for (int n = 0; n < 1000; n++) {
            add(n, n + 1);
            history = check(history).current();
        }
        byte[] copy = client.dump(stream);
        Position diverged = log.ends().get(stream);
        for (int n = 1000; n < 1010; n++) {
            add(n, n + 1);
            history = check(history).current();
        }
        restoreAndAdd(copy, 2000, 2020);

        HistoryCheck check = check(history);
        assertThat(history).hasSizeLessThan(500);
        assertThat(check.lost()).isTrue();
        assertThat(check.sharedUntil()).isBetween(RedisEntries.plus(diverged, -80), diverged);
        assertThat(check(check.current()).lost()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"restored", "overwritten", "appended to", "deleted", "refilled", "flushed"})
    void aConfirmedEntryThatRedisDiscardsIsReportedOnce(String how) {
        append(0);
        byte[] copy = client.dump(stream);
        Position second = log.ends().get(stream);
        append(1);
        String history = check(null).current();
        assertThat(log.takeLosses()).isEmpty();

        switch (how) {
            case "restored" -> restoreAndAdd(copy, 0, 0);
            case "overwritten" -> restoreAndAdd(copy, 2, 5);
            case "appended to" -> {
                restoreAndAdd(copy, 0, 0);
                append(2);
            }
            case "deleted" -> client.del(stream);
            case "refilled" -> {
                client.del(stream);
                client.xadd(stream, new StreamEntryID(Long.MAX_VALUE / 2, 0), Map.of("event", "x"));
                add(2, 5);
            }
            default -> client.del(stream, "serai:{" + stream + "}");
        }

        assertThat(log.takeLosses()).containsExactly(new LostRecords(stream, second));
        assertThat(log.takeLosses()).isEmpty();
        assertThat(check(history).lost()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Serai", "XTRIM", "XDEL"})
    void trimmingIsNoLoss(String by) {
        append(0);
        append(1);
        String history = check(null).current();

        switch (by) {
            case "Serai" ->
                assertThat(log.trimmable().orElseThrow().trim(stream, log.ends().get(stream)))
                        .isTrue();
            case "XTRIM" -> client.xtrim(stream, 0, false);
            default -> client.xdel(stream, client.xinfoStream(stream).getLastGeneratedId());
        }

        assertThat(log.takeLosses()).isEmpty();
        String afterwards = check(history).current();
        append(2);
        assertThat(log.takeLosses()).isEmpty();
        assertThat(List.of(check(history), check(afterwards))).noneMatch(HistoryCheck::lost);
    }

    @Test
    void aRangeReadReturnsNoBufferedEntryThatRedisHasLost() {
        append(0);
        byte[] copy = client.dump(stream);
        Position second = log.ends().get(stream);
        String history = check(null).current();
        add(1, 2);
        log.read(stream, Position.of(0), second, 1, 1000);

        restoreAndAdd(copy, 2, 3);
        assertThat(firstIdFrom(second)).as("past the checked history").isEqualTo("2");
        history = check(history).current();
        assertThat(firstIdFrom(second)).isEqualTo("2");

        restoreAndAdd(copy, 3, 4);
        check(history);
        assertThat(firstIdFrom(second)).isEqualTo("3");
    }

    @Test
    void aStreamThatIsCreatedAgainStartsAtItsFirstEntry() {
        append(0);
        log.trimmable().orElseThrow().trim(stream, log.ends().get(stream));
        client.del(stream);
        append(1);

        assertThat(log.read(stream, log.starts().get(stream), log.ends().get(stream), 10, 1000)
                        .records())
                .hasSize(1);
    }

    /** The positions in memory may belong to serials that the state store no longer has, and will give to other subscriptions. */
    @Test
    void anOwnerWhoseCheckpointWentBackInTimeMustClaimAgain() {
        CheckpointStore checkpoints = new CheckpointStore("main", log, Clock.systemUTC(), "store");
        checkpoints.claim(Set.of(stream), () -> new SubscriptionStateStore(log, Clock.systemUTC()).snapshot(List.of()));
        String state = "bus:state:{" + stream + "}";
        byte[] copy = client.dump(state);
        checkpoints.update(stream, Map.of(1L, CursorCheckpoint.at(Position.of(5))));
        assertThat(checkpoints.save()).isTrue();

        client.restore(state, 0, copy, RestoreParams.restoreParams().replace());
        checkpoints.update(stream, Map.of(1L, CursorCheckpoint.at(Position.of(6))));

        assertThat(checkpoints.save()).isFalse();
    }

    private Log open() {
        Log opened = new RedisAdapter().log("bus", "main", redis.engine(stream), new DefaultCamelContext());
        opened.prepare();
        return opened;
    }

    private HistoryCheck check(String history) {
        return log.checkHistories(Set.of(stream), history == null ? Map.of() : Map.of(stream, history))
                .get(stream);
    }

    private String firstIdFrom(Position from) {
        byte[] body = log.read(stream, from, log.ends().get(stream), 1, 1000)
                .records()
                .get(0)
                .raw()
                .body();
        return Events.parse(new String(body, UTF_8)).getId();
    }

    private void append(int id) {
        log.append(List.of(Events.parse(Events.keyed(id, "k")))).join();
    }

    private void add(int from, int to) {
        IntStream.range(from, to)
                .forEach(n -> client.xadd(stream, StreamEntryID.NEW_ENTRY, Map.of("event", Events.keyed(n, "k"))));
    }

    /** Does both in one transaction, so that no reader sees the stream end before its position. */
    private void restoreAndAdd(byte[] copy, int from, int to) {
        try (Transaction transaction = client.multi()) {
            transaction.restore(stream, 0, copy, RestoreParams.restoreParams().replace());
            IntStream.range(from, to)
                    .forEach(n ->
                            transaction.xadd(stream, StreamEntryID.NEW_ENTRY, Map.of("event", Events.keyed(n, "k"))));
            transaction.exec();
        }
    }
}
