package dev.serai.search;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The records for which it is unknown whether they match, because a condition failed on them and no other condition ruled them out.
 *
 * @param samples the first few failures that have different messages
 */
public record ConditionFailures(long count, List<Sample> samples) {
    public record Sample(String origin, String message) {}

    /** Returns a sentence without its full stop, or null if no condition has failed. {@code noun} names what was tested. */
    public @Nullable String describe(String noun) {
        return count == 0
                ? null
                : "a condition failed on " + SearchWording.count(count, noun) + ", which may or may not match: "
                        + samples.stream()
                                .map(sample -> "at " + sample.origin() + ", " + sample.message())
                                .collect(Collectors.joining("; "));
    }
}
