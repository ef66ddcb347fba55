package dev.serai.engine.nats;

import io.nats.client.api.MessageGetRequest;
import io.nats.client.api.StreamState;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The last message that a stream is known to have had. A message's time is the same on every replica and in every backup, and a message
 * that reuses its sequence number has a later time. The text is stored with the checkpoint, as in {@code 8812 2026-05-01T10:00:00.123456789Z}.
 *
 * @param time the message's time. If the message had been deleted, it is a time that no earlier message exceeds
 */
record StreamHistory(long sequence, Instant time) {
    /** In a cluster the messages of two histories can overlap in time, because a leader that is cut off goes on for a while, and by its own clock. */
    private static final Duration MAX_LEADER_OVERLAP = Duration.ofMinutes(1);

    static StreamHistory parse(String text) {
        String[] words = text.split(" ", -1);
        return new StreamHistory(Long.parseLong(words[0]), Instant.parse(words[1]));
    }

    /** Returns the history up to the end of {@code state}. */
    static StreamHistory at(StreamLeader leader, StreamState state) {
        long last = state.getLastSequence();
        Instant lastTime = instant(state.getLastTime());
        if (state.getMsgCount() == 0) {
            return new StreamHistory(last, lastTime);
        }
        // A server that restarts forgets the time of an erased message.
        return new StreamHistory(
                last,
                timeOf(leader, last)
                        .orElse(lastTime.isBefore(instant(state.getFirstTime())) ? Instant.now() : lastTime));
    }

    String format() {
        return sequence + " " + time;
    }

    /** Returns the first sequence number whose message is not the one that it was in this history, or nothing if there is none. */
    OptionalLong divergence(StreamLeader leader, StreamState state) {
        long last = state.getLastSequence();
        long start = Math.max(1, state.getFirstSequence());
        if (sequence < start || (sequence == last && time.equals(instant(state.getLastTime())))) {
            return OptionalLong.empty();
        }
        Optional<Instant> stored = sequence > last ? Optional.empty() : timeOf(leader, sequence);
        if (stored.isPresent() && !stored.get().isAfter(time)) {
            // An older message is from another stream or another clock, so times cannot tell where the histories
            // diverge.
            return stored.get().equals(time) ? OptionalLong.empty() : OptionalLong.of(start);
        }
        long newer = leader.firstSince(time.plusNanos(1), state);
        boolean diverged = sequence > last || stored.isPresent() || leader.nextMatching(newer, ">", state) <= sequence;
        if (!diverged) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(Math.min(
                leader.isReplicated() ? leader.firstSince(time.minus(MAX_LEADER_OVERLAP), state) : newer, sequence));
    }

    private static Optional<Instant> timeOf(StreamLeader leader, long sequence) {
        return leader.message(MessageGetRequest.forSequence(sequence)).map(StoredMessage::time);
    }

    private static Instant instant(@Nullable ZonedDateTime time) {
        return time == null ? Instant.EPOCH : time.toInstant();
    }
}
