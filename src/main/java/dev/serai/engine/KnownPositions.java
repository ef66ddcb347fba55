package dev.serai.engine;

import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The positions of the partitions that answered, for a caller that can go on without the other partitions.
 *
 * @param unavailable the partitions that exist, and whose positions are unknown
 */
public record KnownPositions(Map<String, Position> known, Set<String> unavailable) {
    /** Calls a method such as {@link Log#ends}, and accepts a partial answer. */
    public static KnownPositions of(Supplier<Map<String, Position>> request) {
        try {
            return new KnownPositions(request.get(), Set.of());
        } catch (PartitionsUnavailableException e) {
            return e.positions();
        }
    }

    public int partitionCount() {
        return known.size() + unavailable.size();
    }
}
