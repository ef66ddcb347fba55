package dev.serai.engine;

import java.util.List;
import java.util.Set;

/** The partitions of a log that Serai created, and whose retention Serai must therefore enforce. Every method blocks. */
public interface TrimmableLog {
    /** The size to which some partitions together may grow. */
    record SizeLimit(Set<String> partitions, long bytes) {}

    /** A bus that reads some of the partitions, and the store that has its positions. */
    record Reader(String bus, StateStore state, Set<String> partitions) {}

    Set<String> partitions();

    /** Returns a partition's approximate size in bytes. */
    long bytes(String partition);

    /** Returns the sizes to which the memory limits of the broker's servers now let their partitions grow safely. */
    default List<SizeLimit> capacities() {
        return List.of();
    }

    List<Reader> readers();

    /** Deletes some of the partition's oldest records that lie before the position, and returns whether it deleted any. */
    boolean trim(String partition, Position before);
}
