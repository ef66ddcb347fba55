package dev.serai.engine;

/**
 * Records that a broker confirmed and no longer has.
 *
 * @param from the first position that is known to have lost its record. Earlier records may be lost too
 */
public record LostRecords(String partition, Position from) {}
