package dev.serai.catalog;

/** Something with a position in a log: a subscription, or a feed. Its {@code toString} names it to users. */
public interface Follower {
    /** Names it in the log's state. */
    String key();

    Start start();

    /** False where its start is only the default. */
    default boolean namesStart() {
        return true;
    }

    /** As its resource has it. */
    default boolean paused() {
        return false;
    }
}
