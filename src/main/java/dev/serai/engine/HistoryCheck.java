package dev.serai.engine;

/**
 * How a partition compares with the history in which its positions were saved. A broker that loses the end of a log, or whose log
 * is recreated, may give the same positions to other records.
 *
 * @param current identifies the partition's present history, up to its end. Only the engine interprets this text
 * @param sharedUntil a saved position is valid only up to here. It is {@link Position#SEALED} if there is no such limit
 * @param lost whether the partition is known to have had records from {@code sharedUntil} on that it no longer has
 */
public record HistoryCheck(String current, Position sharedUntil, boolean lost) {
    /** The result for a partition that cannot be checked now, and so must not be claimed yet. */
    public static final HistoryCheck UNAVAILABLE = new HistoryCheck("", Position.SEALED, false);
}
