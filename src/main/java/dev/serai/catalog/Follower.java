package dev.serai.catalog;

/** Something with a position in a log: a subscription, or a feed. Its {@code toString} names it to users. */
public interface Follower {
    /** Names it in the log's state. */
    String key();

    Start start();

    /** As its resource has it. */
    default boolean paused() {
        return false;
    }
}
