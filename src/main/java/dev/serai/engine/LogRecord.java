package dev.serai.engine;

import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import java.util.List;
import java.util.stream.Stream;

/**
 * A record as it lies in a partition.
 *
 * @param storedAt in milliseconds since 1970
 * @param packed further records at the same position, where a producer has packed several into one
 */
public record LogRecord(Position position, long storedAt, RawRecord raw, List<RawRecord> packed) {
    public LogRecord(Position position, long storedAt, RawRecord raw) {
        this(position, storedAt, raw, List.of());
    }

    /** This record and those packed with it. */
    public List<RawRecord> parts() {
        return Stream.concat(Stream.of(raw), packed.stream()).toList();
    }

    /** The {@linkplain Normaliser#elements elements} of all its parts, in the order of their positions. */
    public List<RawRecord> elements(Normaliser normaliser) {
        return packed.isEmpty()
                ? normaliser.elements(raw)
                : parts().stream()
                        .flatMap(part -> normaliser.elements(part).stream())
                        .toList();
    }

    public int size() {
        int size = raw.size();
        for (int i = 0; i < packed.size(); i++) {
            size += packed.get(i).size();
        }
        return size;
    }
}
