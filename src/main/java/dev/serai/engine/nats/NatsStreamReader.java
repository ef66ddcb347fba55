package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.LogRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.Message;
import io.nats.client.PullRequestOptions;
import io.nats.client.Subscription;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.StreamInfo;
import io.nats.client.api.StreamState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stream with an ephemeral consumer that acknowledges nothing, and keeps one bounded pull request open. The consumer
 * numbers its deliveries, so a lost delivery shows as a gap, and a new consumer then starts from the same position. The
 * reader pulls on a plain subscription, because the client's pull subscription hides the status message that ends a pull.
 *
 * <p>The consumer may be on any replica, so the reader asks the stream's leader before it believes that a message is missing. No
 * consumer outlives a loss of messages, so the reader checks the stream's history only for a new consumer, and when it is idle.
 */
final class NatsStreamReader implements PartitionReader {
    /** Pulls start small and then double, because a catch-up read often wants only a few messages before it seeks again. */
    private static final int MIN_MESSAGES_PER_PULL = 32;

    private static final int MAX_MESSAGES_PER_PULL = 1024;
    private static final Duration PULL_EXPIRY = Duration.ofSeconds(1);
    private static final Duration PENDING_MESSAGE_WAIT = Duration.ofMillis(1);

    /** A pull that has been silent for this long will never end, as happens when the server has restarted. */
    private static final long MAX_SILENCE_NANOS = PULL_EXPIRY.multipliedBy(4).toNanos();

    private final NatsConnection nats;
    private final StreamLeader leader;
    private final EphemeralConsumers consumers;
    private final String stream;
    private final Subjects subjects;
    private final Consumer<StreamHistory> onHistory;
    private @Nullable StreamHistory history;
    private @Nullable Connection subscribedConnection;
    private @Nullable Subscription inbox;
    private String consumer = "";
    private String consumerServer = "";
    private String partition = "";
    private long next;
    private long consumerSequence;
    private int pullSize;
    private int remainingInPull;
    private long lastActivityAt;
    private boolean checkedThisPull;

    /** The sequence number of a message that was due but undelivered at the last check for unmatched messages, or 0. */
    private long overdueSequence;

    /** {@code onHistory} gets the history of each batch. */
    NatsStreamReader(
            NatsConnection nats,
            StreamLeader leader,
            EphemeralConsumers consumers,
            Subjects subjects,
            Consumer<StreamHistory> onHistory) {
        this.nats = nats;
        this.leader = leader;
        this.consumers = consumers;
        this.stream = leader.stream();
        this.subjects = subjects;
        this.onHistory = onHistory;
    }

    @Override
    public void seek(String name, Position from) {
        close();
        partition = name;
        next = from.offset();
    }

    @Override
    public void track(String text) {
        history = StreamHistory.parse(text);
    }

    @Override
    public RecordBatch next(Duration wait) {
        List<Message> messages = fetch(wait);
        List<LogRecord> records = messages.stream()
                .filter(message -> subjects.matcher().test(message.getSubject()))
                .map(NatsMessages::toLogRecord)
                .toList();
        if (history == null) {
            return new RecordBatch(partition, records, Position.of(next));
        }
        if (!messages.isEmpty() && next - 1 > history.sequence()) {
            history = new StreamHistory(
                    next - 1,
                    messages.get(messages.size() - 1).metaData().timestamp().toInstant());
        }
        onHistory.accept(history);
        return new RecordBatch(partition, records, Position.of(next), history.format());
    }

    private List<Message> fetch(Duration wait) {
        long from = next;
        List<Message> messages = nats.call(connection -> receive(connection, wait));
        if (messages.isEmpty()) {
            if (!checkedThisPull) {
                skipUnmatched();
            }
        } else if (history != null && messages.get(0).metaData().consumerSequence() == 1) {
            checkedState();
        }
        if (next - from > messages.size()) {
            checkGap(from, messages);
        }
        return messages;
    }

    @Override
    public void close() {
        Subscription subscription = inbox;
        inbox = null;
        try {
            if (subscription != null) {
                subscription.unsubscribe();
                EphemeralConsumers.delete(requireNonNull(subscribedConnection), stream, consumer);
            }
        } catch (IllegalStateException disconnected) {
            // The server deletes an inactive consumer by itself.
        }
    }

    private List<Message> receive(Connection connection, Duration wait)
            throws IOException, JetStreamApiException, InterruptedException, TimeoutException {
        Subscription subscription =
                inbox != null && connection.equals(subscribedConnection) ? inbox : subscribe(connection);
        List<Message> messages = new ArrayList<>();
        Duration timeout = wait;
        while (remainingInPull > 0) {
            Message message = subscription.nextMessage(timeout);
            if (message == null) {
                if (System.nanoTime() - lastActivityAt > MAX_SILENCE_NANOS) {
                    close();
                }
                return messages;
            }
            lastActivityAt = System.nanoTime();
            if (message.isStatusMessage() && !message.getStatus().isNoResponders()) {
                remainingInPull = 0;
            } else if (message.isStatusMessage()
                    || message.metaData().consumerSequence() != ++consumerSequence
                    || message.metaData().streamSequence() < next) {
                close();
                return messages;
            } else {
                messages.add(message);
                next = message.metaData().streamSequence() + 1;
                remainingInPull--;
                timeout = message.metaData().pendingCount() > 0 ? PENDING_MESSAGE_WAIT : null;
            }
        }
        pull(connection, subscription);
        return messages;
    }

    private Subscription subscribe(Connection connection)
            throws IOException, JetStreamApiException, InterruptedException, TimeoutException {
        ConsumerInfo created =
                consumers.create(stream, next, subjects.filters().size() == 1 ? subjects.filter() : null);
        consumer = created.getName();
        consumerServer = StreamLeader.serverName(created.getClusterInfo());
        Subscription subscription = connection.subscribe(connection.createInbox());
        subscribedConnection = connection;
        inbox = subscription;
        consumerSequence = 0;
        pullSize = MIN_MESSAGES_PER_PULL;
        pull(connection, subscription);
        return subscription;
    }

    private void pull(Connection connection, Subscription subscription) {
        // If the byte limit were below the next message's size, every pull would return nothing.
        long maxBytes = Math.max(2 << 20, connection.getMaxPayload() + (64 << 10));
        connection.publish(
                "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + consumer,
                subscription.getSubject(),
                PullRequestOptions.builder(pullSize)
                        .maxBytes(maxBytes)
                        .expiresIn(PULL_EXPIRY)
                        .build()
                        .serialize());
        remainingInPull = pullSize;
        pullSize = Math.min(2 * pullSize, MAX_MESSAGES_PER_PULL);
        lastActivityAt = System.nanoTime();
        checkedThisPull = false;
    }

    /**
     * Asks the stream's leader for the next matching message, and moves past other subjects and deleted messages. This runs
     * once for each pull that returns nothing.
     */
    private void skipUnmatched() {
        checkedThisPull = true;
        StreamState state = checkedState();
        long matching = leader.nextMatching(next, subjects.filter(), state);
        if (matching > next) {
            // A server that is stopping or losing its leadership may wrongly find no message, so a second answer must
            // agree.
            state = checkedState();
            matching = Math.min(matching, leader.nextMatching(next, subjects.filter(), state));
            if (history != null && state.getLastSequence() > history.sequence()) {
                history = StreamHistory.at(leader, state);
            }
        }
        // A lost delivery leaves no gap if no other delivery follows it. If the same message is outstanding at two
        // checks in a row, the consumer is therefore replaced.
        if (matching == overdueSequence) {
            close();
        }
        overdueSequence = matching <= state.getLastSequence() ? matching : 0;
        next = matching;
    }

    /** Returns the stream's state. Throws if the stream has lost messages that this reader has passed, or that are in its history. */
    private StreamState checkedState() {
        leader.expect(Math.max(next - 1, history == null ? 0 : history.sequence()));
        StreamState state = leader.state();
        if (state.getLastSequence() + 1 < next
                || (history != null && history.divergence(leader, state).isPresent())) {
            throw new IllegalStateException("the stream " + stream + " was truncated or replaced");
        }
        return state;
    }

    /**
     * Checks the first gap in the sequence, because the server silently skips deleted messages. If the stream's limits caused the gap, or
     * the leader has a message that the consumer's replica lacks, only the messages before the gap are kept.
     *
     * @throws PositionGoneException if the limits have deleted the message at {@code from}
     */
    private void checkGap(long from, List<Message> messages) {
        StreamInfo info = leader.info();
        long first = info.getStreamState().getFirstSequence();
        int contiguous = 0;
        while (contiguous < messages.size()
                && messages.get(contiguous).metaData().streamSequence() == from + contiguous) {
            contiguous++;
        }
        long missing = from + contiguous;
        if (contiguous == 0 && missing < first) {
            throw new PositionGoneException(Position.of(first));
        }
        boolean fromFollower =
                !consumerServer.isEmpty() && !consumerServer.equals(StreamLeader.serverName(info.getClusterInfo()));
        if (missing < first
                || (fromFollower
                        && contiguous < messages.size()
                        && leader.nextMatching(missing, subjects.filter(), info.getStreamState())
                                < messages.get(contiguous).metaData().streamSequence())) {
            messages.subList(contiguous, messages.size()).clear();
            seek(partition, Position.of(missing));
        }
    }
}
