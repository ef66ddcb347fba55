package dev.serai.engine;

import java.util.Map;
import java.util.Set;

/** Small durable values kept in an engine, changed by compare-and-set. Thread-safe; both methods block. */
public interface State {
    /** A value and how often its key has been written. Version 0 stands for a key that does not exist. */
    record Entry(String value, long version) {}

    /** The current entries whose keys start with the prefix. */
    Map<String, Entry> read(String prefix);

    /**
     * Writes each value whose key is still at the entry's version, which then rises by one. Each key stands alone.
     * After an exception any of the writes may have happened.
     *
     * @return the keys that were written
     */
    Set<String> write(Map<String, Entry> entries);
}
