package dev.serai.config.compile;

import org.jspecify.annotations.Nullable;

/** A subscription or a feed: something that has a position in a log. Its {@code toString} is the name that users see. */
public interface PositionOwner {
    /** Returns the key under which the log's state store keeps this owner's state. */
    String key();

    StartPosition start();

    /** Returns false if the resource names no start, so that {@link #start} is only the default. */
    default boolean hasExplicitStart() {
        return true;
    }

    /** Returns a digest of the address that the events go to, or null if no address identifies the receiver. */
    default @Nullable String addressDigest() {
        return null;
    }

    /** Returns the text that defines which events the owner gets, or null if it has no filter. */
    default @Nullable String filterDefinition() {
        return null;
    }

    /** Returns the resource's {@code paused} field. A user's command may have paused or resumed the owner since. */
    default boolean paused() {
        return false;
    }
}
