package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Position;
import dev.serai.engine.TrimmableLog;
import java.io.Reader;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Measures and trims those streams of a log that Serai created. */
final class RedisRetention implements TrimmableLog {
    private final RedisPartition first;
    private final RedisMemory memory;
    private final Map<String, RedisPartition> created;

    RedisRetention(List<RedisPartition> partitions, RedisMemory memory) {
        this.first = partitions.get(0);
        this.memory = memory;
        this.created = partitions.stream()
                .filter(partition -> partition.stream.wasCreatedBySerai())
                .collect(Collectors.toMap(RedisPartition::name, partition -> partition));
    }

    @Override
    public Set<String> partitions() {
        return created.keySet();
    }

    @Override
    public long bytes(String partition) {
        return stream(partition).bytes();
    }

    @Override
    public List<SizeLimit> capacities() {
        return memory.capacities(partitions().stream().map(this::stream).toList());
    }

    /** Includes each bus that reads only one of the further partitions, as a log of its own. */
    @Override
    public List<Reader> readers() {
        return Stream.concat(Stream.of(first), created.values().stream())
                .distinct()
                .flatMap(partition -> partition.stream.buses().stream()
                        .map(bus -> new Reader(
                                bus,
                                partition.stateOf(bus),
                                partition.equals(first) ? partitions() : Set.of(partition.name()))))
                .toList();
    }

    @Override
    public boolean trim(String partition, Position before) {
        return stream(partition).trim(before);
    }

    private RedisStream stream(String partition) {
        return requireNonNull(created.get(partition)).stream;
    }
}
