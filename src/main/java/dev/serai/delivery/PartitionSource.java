package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.state.SettlementNote;
import dev.serai.state.SubscriptionFault;
import dev.serai.state.SubscriptionState;

/** What the delivery loop needs from the reader of an engine. */
public interface PartitionSource {
    String engine();

    /** Returns whether this instance can still rely on owning its partitions. The loop calls it before every attempt. */
    boolean isOwned(long now);

    /** Reads a range of a partition and passes it through the dispatch route. It blocks, so the loop calls it on a worker. */
    MatchedRange read(String partition, Position from, Position until, int maxRecords, int maxBytes);

    /** Returns the text that tells users where a record is stored. */
    String origin(String partition, Position position);

    /** Adds a note to the partition's next checkpoint. Does not block. */
    default void note(String partition, SettlementNote note) {}

    /** Saves a fault in the engine soon, unless the subscription has been resumed or rewound since {@code seen}. Does not block. */
    default void saveFault(String subscriptionKey, SubscriptionState seen, SubscriptionFault fault) {}
}
