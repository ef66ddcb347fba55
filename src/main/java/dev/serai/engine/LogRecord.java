package dev.serai.engine;

import dev.serai.event.RawRecord;

/** A record as it lies in a partition. {@code storedAt} is in milliseconds since 1970. */
public record LogRecord(Position position, long storedAt, RawRecord raw) {}
