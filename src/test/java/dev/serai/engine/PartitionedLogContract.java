package dev.serai.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EngineSpec;
import dev.serai.event.Event;
import dev.serai.testing.Events;
import dev.serai.testing.Servers;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine contract on a log with four partitions, and the tests that such a log must also pass. */
public abstract class PartitionedLogContract extends LogContract {
    /** The log's name. Nothing creates it but Serai. */
    protected final String stream = Servers.uniqueName("events");

    /** Returns the spec of a log, without a number of partitions. */
    protected abstract EngineSpec spec(String name);

    protected abstract Log open(String bus, EngineSpec spec);

    /** Writes a record to partition 3 with the broker's own client, as the manual tells outside producers to. */
    protected abstract void writeToLastPartition(String record);

    /** Deletes the saved number of partitions, which a log from an earlier release lacks. */
    protected abstract void deleteSavedCount(String name);

    @Override
    protected Log open(String bus) {
        return open(bus, spec(stream).withPartitions(4));
    }

    /** The CRC-32 of "123456789" is the standard's check value 0xCBF43926, and that of "a" is 0xE8B7BE43. */
    @Test
    void aKeyGoesToThePartitionOfItsCrc32AsAnOutsideProducerComputesIt() {
        log().append(List.of(event(0, "123456789"))).join();
        log().append(List.of(event(1, "a"))).join();
        writeToLastPartition(Events.keyed(2, "a"));

        await().untilAsserted(() ->
                assertThat(idsByPartition()).containsExactly(List.of(), List.of(), List.of(0), List.of(1, 2)));
        assertThat(log().ends().keySet()).first().isEqualTo(stream);
    }

    @Test
    void eventsWithoutAKeyAreSpreadEvenly() {
        IntStream.range(0, 8).forEach(n -> log().append(List.of(withoutKey(n))).join());

        assertThat(idsByPartition())
                .hasSize(4)
                .allSatisfy(ids -> assertThat(ids).hasSize(2));
    }

    @Test
    void aBatchMaySpanTheKeysOfOnePartitionOnly() {
        assertThatThrownBy(log().append(List.of(event(0, "a"), event(1, "123456789")))::join)
                .cause()
                .isInstanceOfSatisfying(
                        AppendException.class, e -> assertThat(e.isRetriable()).isFalse())
                .hasMessageContainingAll("'a' and '123456789'", "atomic=false");

        log().append(List.of(withoutKey(2), event(3, "a"), event(4, "c"))).join();

        assertThat(idsByPartition()).containsExactly(List.of(), List.of(), List.of(), List.of(2, 3, 4));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 8})
    void anotherNumberOfPartitionsIsRefusedForEveryBus(int count) {
        assertRefused(spec(stream).withPartitions(count), "Set partitions: 4");
    }

    @Test
    void aLogThatWasUsedWithOnePartitionKeepsIt() {
        String name = Servers.uniqueName("single");
        try (Log single = open("bus", spec(name))) {
            single.prepare();
            single.state().write(Map.of("key", new StateStore.Entry("value", 0)));
            assertThat(single.ends()).containsOnlyKeys(name);
        }
        assertRefused(spec(name).withPartitions(4), "Set partitions: 1");

        deleteSavedCount(name);

        assertRefused(spec(name).withPartitions(4), "Set partitions: 1");
    }

    @Test
    void aClientWithoutANumberFindsAllPartitions() {
        log().append(List.of(event(0, "a"))).join();
        try (Log search = open("search", spec(stream));
                Log other = open("other", spec(stream))) {
            search.attach();
            other.prepare();

            assertThat(ids(readAll(search, search.starts()))).containsExactly(0);
            assertThat(other.ends()).hasSize(4).isEqualTo(log().ends());
        }
    }

    protected void assertRefused(EngineSpec spec, String remedy) {
        try (Log other = open("other", spec)) {
            assertThatThrownBy(other::prepare)
                    .isInstanceOf(UnusableEngineException.class)
                    .hasMessageContaining(remedy);
        }
    }

    private List<List<Integer>> idsByPartition() {
        Map<String, Position> starts = log().starts();
        return log().ends().entrySet().stream()
                .map(end -> ids(readRange(log(), end.getKey(), starts.get(end.getKey()), end.getValue())))
                .toList();
    }

    private static Event withoutKey(int id) {
        return Events.parse(Events.structured(String.valueOf(id), "t", "'data':1"));
    }
}
