package dev.serai.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.event.Event;
import dev.serai.json.SafeText;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32;

/**
 * Chooses the partition of a {@link PartitionedLog} for an append. Outside producers compute the same function of the key, and stored
 * events depend on it, so it must never change. Thread-safe.
 */
final class Partitioner {
    private final AtomicInteger nextWithoutKey = new AtomicInteger();

    /** Returns the CRC-32 of the key's UTF-8 bytes, as an unsigned number, modulo the number of partitions. */
    static int partitionOf(String key, int count) {
        CRC32 checksum = new CRC32();
        checksum.update(key.getBytes(UTF_8));
        return (int) (checksum.getValue() % count);
    }

    /**
     * Returns the partition of the events' keys. Appends without any key go to each partition in turn.
     *
     * @throws AppendException if the keys belong to several partitions
     */
    int choose(List<Event> events, int count) {
        if (count == 1) {
            return 0;
        }
        String firstKey = null;
        int chosen = 0;
        for (Event event : events) {
            String key = event.key(null);
            if (key != null && firstKey == null) {
                firstKey = key;
                chosen = partitionOf(key, count);
            } else if (key != null && firstKey != null && partitionOf(key, count) != chosen) {
                throw AppendException.notAtomic("the keys " + SafeText.quote(firstKey) + " and " + SafeText.quote(key)
                        + " belong to different partitions of this engine");
            }
        }
        return firstKey != null ? chosen : Math.floorMod(nextWithoutKey.getAndIncrement(), count);
    }
}
