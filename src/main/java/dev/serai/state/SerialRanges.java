package dev.serai.state;

import java.util.SortedSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Writes sets of serials as ranges, such as {@code 1-40,42}. */
final class SerialRanges {
    private SerialRanges() {}

    static LongStream parse(String ranges) {
        return Stream.of(ranges.split(",", -1))
                .map(range -> range.split("-", -1))
                .flatMapToLong(
                        ends -> LongStream.rangeClosed(Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1])));
    }

    static String format(SortedSet<Long> serials) {
        StringBuilder text = new StringBuilder();
        for (long serial : serials) {
            if (!serials.contains(serial - 1)) {
                text.append(text.isEmpty() ? "" : ",").append(serial);
            } else if (!serials.contains(serial + 1)) {
                text.append('-').append(serial);
            }
        }
        return text.toString();
    }
}
