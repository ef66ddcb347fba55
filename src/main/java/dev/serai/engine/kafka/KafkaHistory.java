package dev.serai.engine.kafka;

import dev.serai.engine.HistoryCheck;
import dev.serai.engine.Position;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * What Serai knows of the records that a partition has had. Its text is stored with the checkpoint, as in {@code TOPIC_ID 8812 3@0 5@77}.
 *
 * @param end the partition is known to have reached this offset
 * @param epochStarts the latest leader epochs. Every record from an epoch's offset on has that epoch or a later one
 */
record KafkaHistory(String topicId, long end, NavigableMap<Integer, Long> epochStarts) {
    /** The epoch on a broker that reports none. */
    static final int NO_EPOCH = -1;

    private static final int MAX_EPOCHS = 8;

    /** Returns the history of a partition of which only the present end and leader epoch are known. */
    static KafkaHistory at(String topicId, long end, int epoch) {
        return new KafkaHistory(topicId, end, new TreeMap<>(Map.of(epoch, end)));
    }

    static KafkaHistory parse(String text) {
        String[] words = text.split(" ", -1);
        NavigableMap<Integer, Long> starts = new TreeMap<>();
        for (int i = 2; i < words.length; i++) {
            String[] entry = words[i].split("@", -1);
            starts.put(Integer.valueOf(entry[0]), Long.valueOf(entry[1]));
        }
        return new KafkaHistory(words[0], Long.parseLong(words[1]), starts);
    }

    String format() {
        return epochStarts.entrySet().stream()
                .map(start -> start.getKey() + "@" + start.getValue())
                .collect(Collectors.joining(" ", topicId + " " + end + " ", ""));
    }

    int epoch() {
        return epochStarts.lastKey();
    }

    /** Returns whether this is an earlier state of the other history's topic, without a new leader that could have truncated it. */
    boolean isBehind(KafkaHistory other) {
        return topicId.equals(other.topicId)
                && (epoch() < other.epoch() || (epoch() == other.epoch() && end < other.end));
    }

    /** Returns this history after the records up to {@code newEnd} were read. It is unchanged if it has them already. */
    KafkaHistory reaching(long newEnd) {
        return newEnd > end ? new KafkaHistory(topicId, newEnd, epochStarts) : this;
    }

    /** Returns this history with a later epoch. It is unchanged if the epoch is not later. */
    KafkaHistory withEpoch(int epoch, long start) {
        if (epoch <= epoch()) {
            return this;
        }
        NavigableMap<Integer, Long> starts = new TreeMap<>(epochStarts);
        starts.put(epoch, start);
        if (starts.size() > MAX_EPOCHS) {
            starts.pollFirstEntry();
        }
        return new KafkaHistory(topicId, end, starts);
    }

    /**
     * Compares this history with the same topic's present one.
     *
     * @param epochEnd the leader's latest epoch that is not after {@link #epoch}, and the offset at which that epoch ends in its log
     */
    HistoryCheck compare(KafkaHistory present, OffsetAndMetadata epochEnd) {
        // A leader that missed an epoch may have other records of the epoch before it, beyond the point where this
        // history left that epoch.
        Map.Entry<Integer, Long> missed =
                epochStarts.higherEntry(epochEnd.leaderEpoch().orElse(epoch()));
        long shared = Math.min(epochEnd.offset(), missed == null ? Long.MAX_VALUE : missed.getValue());
        if (shared < end) {
            return present.divergedAt(shared);
        }
        KafkaHistory continued = withEpoch(Math.min(epoch() + 1, present.epoch()), shared)
                .withEpoch(present.epoch(), Math.max(shared, present.end))
                .reaching(present.end);
        return new HistoryCheck(continued.format(), Position.of(shared), false);
    }

    /** Returns the result for this present history, if a saved history had other records from the offset on. */
    HistoryCheck divergedAt(long offset) {
        return new HistoryCheck(format(), Position.of(Math.min(offset, end)), true);
    }

    /** Returns the result for this present history, if every saved position is valid in it. */
    HistoryCheck intact() {
        return new HistoryCheck(format(), Position.SEALED, false);
    }
}
