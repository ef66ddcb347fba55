package dev.serai.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.event.Event;
import dev.serai.testing.Events;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tests that every engine must pass. No engine may skip any of them. */
public abstract class LogContract {
    private Log log;

    /** Opens this test's log for the named bus. Each call returns a new, unprepared client of the same data. */
    protected abstract Log open(String bus);

    @BeforeEach
    void openLog() {
        log = open("bus");
        log.prepare();
    }

    @AfterEach
    void closeLog() {
        log.close();
    }

    @Test
    void theEventsOfEachKeyAreReadInAppendOrder() {
        IntStream.range(0, 300)
                .mapToObj(n -> log.append(List.of(event(n, "k" + n % 7))))
                .toList()
                .forEach(CompletableFuture::join);
        Map<String, List<Integer>> byKey = readAll(log.starts()).stream()
                .collect(Collectors.groupingBy(
                        event -> event.key(null),
                        Collectors.mapping(event -> Integer.valueOf(event.getId()), Collectors.toList())));
        assertThat(byKey.values())
                .hasSize(7)
                .allSatisfy(ids -> assertThat(ids).isSorted().doesNotHaveDuplicates());
        assertThat(byKey.values().stream().mapToInt(List::size).sum()).isEqualTo(300);
    }

    @Test
    void anEventIsReadBackByteForByte() {
        String text = Events.structured("1", "t", "'data': {'n': 1.10, 'é': '🌎'}");
        log.append(List.of(Events.parse(text))).join();
        assertThat(readAll(log.starts())).singleElement().hasToString(text);
    }

    @Test
    void laterAppendsLieAtOrAfterTheEnd() {
        append(0, 10);
        Map<String, Position> ends = log.ends();
        append(10, 13);
        assertThat(ids(readAll(ends))).containsExactly(10, 11, 12);
    }

    @Test
    void aTimeFindsTheFirstRecordStoredAtOrAfterIt() {
        append(0, 5);
        Instant between = Instant.ofEpochMilli(System.currentTimeMillis() + 1);
        await().until(() -> Instant.now().isAfter(between));
        append(5, 8);
        assertThat(ids(readAll(log.positionsAt(between)))).containsExactly(5, 6, 7);
        assertThat(ids(readAll(log.positionsAt(Instant.EPOCH)))).hasSize(8);
        assertThat(log.positionsAt(between.plusSeconds(3600))).isEqualTo(log.ends());
    }

    @Test
    void aReadKeepsToItsRangeAndItsLimits() {
        append(0, 10);
        String partition = usedPartition();
        Position start = log.starts().get(partition);
        Position end = log.ends().get(partition);
        RecordBatch three = log.read(partition, start, end, 3, 1 << 20);
        assertThat(three.records()).hasSize(3);
        assertThat(log.read(partition, start, end, 100, 1).records()).hasSize(1);
        RecordBatch upToThird = log.read(partition, start, three.next(), 100, 1 << 20);
        assertThat(upToThird.records()).hasSize(3);
        assertThat(upToThird.next()).isEqualTo(three.next());
    }

    @Test
    void aPositionWithinARecordReadsThatRecord() {
        append(0, 2);
        String partition = usedPartition();
        Position first = log.read(
                        partition, log.starts().get(partition), log.ends().get(partition), 1, 1)
                .records()
                .get(0)
                .position();
        RecordBatch batch = log.read(partition, first.at(1), first.at(3), 100, 1 << 20);
        assertThat(batch.records()).extracting(LogRecord::position).containsExactly(first);
        assertThat(batch.next()).isEqualTo(first.at(3));
    }

    @Test
    void aBatchIsStoredWholeAndInOrder() {
        log.append(IntStream.range(0, 200).mapToObj(n -> event(n, "k")).toList())
                .join();
        await().untilAsserted(() -> assertThat(ids(readAll(log.starts())))
                .isEqualTo(IntStream.range(0, 200).boxed().toList()));
    }

    @Test
    void aConsumerReadsFromWhereItIsOpenedAndThenNewRecords() {
        append(0, 3);
        Map<String, Position> from = log.ends();
        append(3, 5);
        Set<String> owned = new HashSet<>();
        List<Event> seen = new ArrayList<>();
        try (LogConsumer consumer = log.subscribe(listener(owned))) {
            await().pollInSameThread()
                    .until(() -> consumer.poll(Duration.ofMillis(50)).isEmpty() && owned.equals(from.keySet()));
            assertThat(consumer.poll(Duration.ofMillis(200)))
                    .as("before it is opened")
                    .isEmpty();
            from.forEach(consumer::open);
            append(5, 7);
            consumer.keepAlive();
            await().pollInSameThread().untilAsserted(() -> {
                consumer.poll(Duration.ofMillis(50)).forEach(batch -> seen.addAll(events(batch)));
                assertThat(ids(seen)).containsExactly(3, 4, 5, 6);
            });
        }
        assertThat(owned).as("once closed").isEmpty();
    }

    @Test
    void stateChangesOnlyFromTheVersionThatWasRead() {
        StateStore state = log.state();
        assertThat(state.write(Map.of("a/1", new StateStore.Entry("one", 0), "b/1", new StateStore.Entry("é b", 0))))
                .containsOnly("a/1", "b/1");
        assertThat(state.write(Map.of("a/1", new StateStore.Entry("late", 0), "a/2", new StateStore.Entry("two", 0))))
                .containsOnly("a/2");
        assertThat(state.write(Map.of("a/1", new StateStore.Entry("next", 1)))).containsOnly("a/1");
        assertThat(state.write(Map.of("a/1", new StateStore.Entry("stale", 1)))).isEmpty();
        assertThat(state.read("a/"))
                .isEqualTo(Map.of("a/1", new StateStore.Entry("next", 2), "a/2", new StateStore.Entry("two", 1)));
    }

    @Test
    void eventsAndStateOutliveTheClient() {
        append(0, 3);
        log.state().write(Map.of("key", new StateStore.Entry("é b", 0)));
        CompletableFuture<Void> inProgress = log.append(List.of(event(3, "k")));
        log.close();
        assertThat(inProgress).isCompleted();
        openLog();
        assertThat(ids(readAll(log.starts()))).containsExactly(0, 1, 2, 3);
        assertThat(log.state().read("")).isEqualTo(Map.of("key", new StateStore.Entry("é b", 1)));
        assertThat(log.state().get("key")).isEqualTo(new StateStore.Entry("é b", 1));
        assertThat(log.state().get("ke")).isEqualTo(StateStore.Entry.ABSENT);
    }

    protected Log log() {
        return log;
    }

    protected static Event event(int id, String key) {
        return Events.parse(Events.keyed(id, key));
    }

    protected static List<Integer> ids(List<Event> events) {
        return events.stream().map(event -> Integer.valueOf(event.getId())).toList();
    }

    /** Appends the events with the ids from {@code from} up to {@code to}, one at a time and all with the same key. */
    protected void append(int from, int to) {
        IntStream.range(from, to)
                .forEach(n -> log.append(List.of(event(n, "k"))).join());
    }

    protected List<Event> readAll(Map<String, Position> from) {
        return readAll(log, from);
    }

    protected static List<Event> readAll(Log log, Map<String, Position> from) {
        return log.ends().entrySet().stream()
                .flatMap(end -> readRange(log, end.getKey(), from.get(end.getKey()), end.getValue()).stream())
                .toList();
    }

    protected static List<Event> readRange(Log log, String partition, Position from, Position end) {
        List<Event> events = new ArrayList<>();
        for (Position next = from; next.isBefore(end); ) {
            RecordBatch batch = log.read(partition, next, end, 64, 1 << 20);
            events.addAll(events(batch));
            assertThat(batch.next()).isGreaterThan(next);
            next = batch.next();
        }
        return events;
    }

    private static List<Event> events(RecordBatch batch) {
        return batch.records().stream()
                .flatMap(record -> Events.NORMALISER.elements(record.raw()).stream())
                .map(Events::normalise)
                .toList();
    }

    protected String usedPartition() {
        Map<String, Position> starts = log.starts();
        Map<String, Position> ends = log.ends();
        return ends.keySet().stream()
                .filter(name ->
                        !readRange(log, name, starts.get(name), ends.get(name)).isEmpty())
                .findFirst()
                .orElseThrow();
    }

    public static LogConsumer.RebalanceListener listener(Set<String> owned) {
        return new LogConsumer.RebalanceListener() {
            @Override
            public void assigned(Set<String> partitions) {
                owned.addAll(partitions);
            }

            @Override
            public void revoked(Set<String> partitions, boolean orderly) {
                owned.removeAll(partitions);
            }
        };
    }

    @Test
    void theStateStoreHoldsACheckpointOfTenThousandDifferentPositions() {
        Random random = new Random(1);
        String value = IntStream.range(0, 10_000)
                .mapToObj(
                        n -> "\"49590338271490256608559692538361571" + new BigInteger(70, random) + "+\":\"" + n + "\"")
                .collect(Collectors.joining(","));

        assertThat(log().state().write(Map.of("large", new StateStore.Entry(value, 0))))
                .containsExactly("large");
        assertThat(log().state().get("large").value().equals(value)).isTrue();
    }
}
