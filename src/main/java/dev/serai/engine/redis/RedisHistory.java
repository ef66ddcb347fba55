package dev.serai.engine.redis;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The {@linkplain dev.serai.engine.Log#checkHistories history} of a stream. Redis keeps no record of where two primaries' streams diverge,
 * so reading resumes after the newest anchor that the stream retains. The gaps between anchors double with their age. Some twenty anchors
 * therefore cover a million entries, and a loss repeats only a few times as many entries as it discarded.
 *
 * @param anchors newest first
 */
record RedisHistory(List<RedisAnchor> anchors) {
    static final RedisHistory EMPTY = new RedisHistory(List.of());

    static RedisHistory parse(String text) {
        return new RedisHistory(
                Stream.of(text.split(" ")).map(RedisAnchor::parse).toList());
    }

    String format() {
        return anchors.stream().map(RedisAnchor::toString).collect(Collectors.joining(" "));
    }

    RedisAnchor newest() {
        return anchors.isEmpty() ? RedisAnchor.ORIGIN : anchors.get(0);
    }

    RedisHistory withoutNewest(int count) {
        return new RedisHistory(anchors.subList(count, anchors.size()));
    }

    /** Adds the end of a stream that continues this history. Of the anchors whose ages have equally many bits, the oldest stays. */
    RedisHistory reaching(RedisStream.Slice slice) {
        RedisAnchor tail = slice.tail();
        Map<Integer, RedisAnchor> byAgeBits = new TreeMap<>();
        anchors.stream()
                .filter(anchor -> anchor.count() > slice.deletedCount())
                .forEach(anchor ->
                        byAgeBits.put(Long.SIZE - Long.numberOfLeadingZeros(tail.count() - anchor.count()), anchor));
        byAgeBits.put(0, tail);
        return new RedisHistory(List.copyOf(byAgeBits.values()));
    }
}
