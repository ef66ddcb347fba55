package dev.serai.engine.nats;

import static java.util.Objects.requireNonNullElse;

import io.nats.client.Message;
import io.nats.client.api.ClusterInfo;
import io.nats.client.api.MessageGetRequest;
import io.nats.client.api.Replica;
import io.nats.client.api.StreamInfo;
import io.nats.client.api.StreamState;
import io.nats.client.api.Subject;
import io.nats.client.support.JsonValueUtils;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stream's state and single messages from the stream's leader. The client's own methods accept the answer of any replica, and a
 * replica that is behind answers a direct get at any time, and a request for the state whenever it knows no leader. Thread-safe.
 */
final class StreamLeader {
    private static final int NO_MESSAGE_FOUND_CODE = 10037;
    private static final int MAX_CONCURRENT_GETS = 256;

    /** A follower that has not heard from its leader for this long may elect another. The leader takes up to 20 seconds to notice. */
    private static final Duration MIN_ELECTION_TIMEOUT = Duration.ofSeconds(4);

    /** A new leader answers before it has applied all the messages that its predecessor confirmed. It gets this long to apply them. */
    private static final long MAX_APPLY_NANOS = Duration.ofSeconds(3).toNanos();

    private static final long APPLY_POLL_NANOS = Duration.ofMillis(100).toNanos();

    private final NatsConnection nats;
    private final String stream;
    private final AtomicLong expectedSequence = new AtomicLong();

    StreamLeader(NatsConnection nats, String stream) {
        this.nats = nats;
        this.stream = stream;
    }

    /** Returns the name of the server that leads a stream or a consumer, or an empty text if there is none. */
    static String serverName(@Nullable ClusterInfo group) {
        return group == null ? "" : requireNonNullElse(group.getLeader(), "");
    }

    String stream() {
        return stream;
    }

    /** Notes that the stream has reached the sequence number, so that {@link #info} doubts an answer with an earlier end. */
    void expect(long sequence) {
        expectedSequence.accumulateAndGet(sequence, Math::max);
    }

    /** The stream's end is earlier than {@linkplain #expect expected} only if the stream has lost messages. */
    StreamInfo info() {
        long expected = expectedSequence.get();
        StreamInfo info = requestInfo(new byte[0]);
        long deadline = System.nanoTime() + MAX_APPLY_NANOS;
        while (info.getStreamState().getLastSequence() < expected
                && !followers(info).isEmpty()
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(APPLY_POLL_NANOS);
            info = requestInfo(new byte[0]);
        }
        expectedSequence.compareAndSet(expected, info.getStreamState().getLastSequence());
        return info;
    }

    boolean isReplicated() {
        return !followers(info()).isEmpty();
    }

    StreamState state() {
        return info().getStreamState();
    }

    /** The answer does not name its server, so it may come from a leader that has just been replaced. */
    Optional<StoredMessage> message(MessageGetRequest request) {
        return nats.call(connection -> {
            StoredMessage found = JetStreamRequests.send(
                    nats,
                    stream,
                    () -> getRequest(request),
                    StoredMessage::new,
                    any -> true,
                    JetStreamRequests.MAX_REPEAT_NANOS);
            return found.getApiErrorCode() == NO_MESSAGE_FOUND_CODE
                    ? Optional.empty()
                    : Optional.of(found.throwOnHasError());
        });
    }

    /** Returns the sequence number of the first message from {@code from} on that matches the filter, or the end of {@code state}. */
    long nextMatching(long from, String filter, StreamState state) {
        long end = state.getLastSequence() + 1;
        return from >= end
                ? end
                : message(MessageGetRequest.nextForSubject(from, filter))
                        .map(next -> Math.min(next.sequence(), end))
                        .orElse(end);
    }

    /** Searches for the sequence number before which every message is older than the time. Servers before 2.11 have no such request. */
    long firstSince(Instant time, StreamState state) {
        long low = Math.max(1, state.getFirstSequence());
        long high = state.getLastSequence() + 1;
        while (low < high) {
            long middle = (low + high) >>> 1;
            Optional<StoredMessage> older = message(MessageGetRequest.nextForSubject(middle, ">"))
                    .filter(next -> next.time().isBefore(time));
            if (older.isPresent()) {
                low = Math.min(older.get().sequence() + 1, high);
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Returns the subjects that match the filter and have a message. */
    Set<String> subjects(String filter) {
        Set<String> subjects = new HashSet<>();
        for (int offset = 0; ; ) {
            StreamInfo info = requestInfo(JsonValueUtils.mapBuilder()
                    .put("subjects_filter", filter)
                    .put("offset", offset)
                    .toJsonValue()
                    .serialize());
            List<Subject> page = info.getStreamState().getSubjects();
            page.forEach(subject -> subjects.add(subject.getName()));
            offset += page.size();
            if (page.isEmpty() || offset >= JsonValueUtils.readLong(info.getJv(), "total", 0)) {
                return subjects;
            }
        }
    }

    /** Returns the last message of each subject that has one. It asks for many at a time. */
    Map<String, StoredMessage> lastMessages(List<String> subjects) {
        Map<String, StoredMessage> messages = new HashMap<>();
        for (int from = 0; from < subjects.size(); from += MAX_CONCURRENT_GETS) {
            Map<String, CompletableFuture<Optional<StoredMessage>>> replies = new HashMap<>();
            for (String subject : subjects.subList(from, Math.min(subjects.size(), from + MAX_CONCURRENT_GETS))) {
                replies.put(
                        subject,
                        nats.call(connection -> connection
                                .request(getRequest(MessageGetRequest.lastForSubject(subject)))
                                .thenApply(reply ->
                                        Optional.of(new StoredMessage(reply)).filter(found -> !found.hasError()))
                                .orTimeout(JetStreamRequests.MAX_REPEAT_NANOS, TimeUnit.NANOSECONDS)
                                .exceptionally(unanswered -> Optional.empty())));
            }
            replies.forEach((subject, reply) -> reply.join()
                    .or(() -> message(MessageGetRequest.lastForSubject(subject)))
                    .ifPresent(message -> messages.put(subject, message)));
        }
        return messages;
    }

    private Message getRequest(MessageGetRequest request) {
        return JetStreamRequests.request("STREAM.MSG.GET." + stream, request.serialize());
    }

    private StreamInfo requestInfo(byte[] options) {
        StreamInfo info = nats.call(connection -> JetStreamRequests.send(
                        nats,
                        stream,
                        () -> JetStreamRequests.request("STREAM.INFO." + stream, options),
                        StreamInfo::new,
                        StreamLeader::isFromLeader,
                        JetStreamRequests.MAX_REPEAT_NANOS)
                .throwOnHasError());
        nats.health.succeeded();
        return info;
    }

    /** Returns whether the answer is from a leader that is in touch with a quorum. A server lists every replica except itself. */
    private static boolean isFromLeader(StreamInfo info) {
        String leader = serverName(info.getClusterInfo());
        List<Replica> others = followers(info);
        long inTouch = others.stream()
                // A replica that has never answered has no time.
                .filter(other -> other.getActive().isZero()
                        ? other.isCurrent()
                        : other.getActive().compareTo(MIN_ELECTION_TIMEOUT) < 0)
                .count();
        return info.getClusterInfo() == null
                || (!leader.isEmpty()
                        && others.stream().noneMatch(other -> leader.equals(other.getName()))
                        && 2 * (inTouch + 1) > others.size() + 1);
    }

    private static List<Replica> followers(StreamInfo info) {
        ClusterInfo group = info.getClusterInfo();
        return group == null ? List.of() : requireNonNullElse(group.getReplicas(), List.of());
    }
}
