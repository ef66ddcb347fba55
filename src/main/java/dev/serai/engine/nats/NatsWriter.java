package dev.serai.engine.nats;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.AppendException;
import dev.serai.engine.Appender;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import dev.serai.engine.RecordWriter;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamStatusException;
import io.nats.client.Message;
import io.nats.client.api.PublishAck;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes records to NATS. An append succeeds once JetStream has acknowledged it or, on core NATS, once the server has
 * read it.
 */
final class NatsWriter implements RecordWriter {
    /** Hears of each message that an engine's stream has stored. */
    @FunctionalInterface
    interface AckListener {
        /** {@code sentAt} is the {@link System#nanoTime} before the message was sent. */
        void stored(long sequence, long sentAt);
    }

    private static final Set<Integer> TOO_LARGE_CODES = Set.of(10054, 10097);

    private static final int OTHER_STREAM_CODE = 10060;

    private final NatsConnection nats;
    private final AckListener listener;
    private final Appender appender;
    private CompletableFuture<?> lastAck = CompletableFuture.completedFuture(null);

    /** Creates a subscriber's writer, for which any stream may acknowledge. */
    NatsWriter(NatsConnection nats, boolean jetStream) {
        this.nats = nats;
        this.listener = (sequence, sentAt) -> {};
        this.appender =
                new Appender("NATS", jetStream ? group -> publishToJetStream(group, null) : this::publishToCore);
    }

    /** Creates an engine's writer. */
    NatsWriter(NatsConnection nats, Supplier<ExpectedStream> stream, AckListener listener) {
        this.nats = nats;
        this.listener = listener;
        this.appender = new Appender("NATS", group -> publishToJetStream(group, stream.get()));
    }

    @Override
    public CompletableFuture<Void> append(Supplier<OutgoingRecord> encoder) {
        return appender.append(() -> List.of(encoder.get()));
    }

    /**
     * Also waits for the last acknowledgement. The wait is bounded, because the client gives up on a request after a few
     * seconds.
     */
    @Override
    public void close() {
        appender.close();
        lastAck.join();
    }

    /**
     * Sends the group without waiting for acknowledgements, so that the next group can follow. It uses plain requests,
     * because the client's own JetStream publish reports a missing stream only in the text of an exception.
     */
    private void publishToJetStream(List<PendingAppend> group, @Nullable ExpectedStream expected) {
        Connection connection = nats.connectionForAppend();
        long sentAt = System.nanoTime();
        for (PendingAppend append : group) {
            try {
                Message message = NatsMessages.toMessage(append.record(), connection);
                if (expected != null) {
                    expected.guard(message);
                }
                lastAck = connection
                        .request(message)
                        .whenComplete((reply, unanswered) -> {
                            if (unanswered != null) {
                                nats.health.failed(sentAt);
                            }
                        })
                        .thenApply(reply ->
                                checkAck(reply, expected, append.record().topic()))
                        .handle((ack, failure) -> {
                            if (failure == null) {
                                nats.health.succeeded();
                                if (!ack.isDuplicate()) {
                                    listener.stored(ack.getSeqno(), sentAt);
                                }
                                append.succeed();
                            } else {
                                append.fail(toAppendException(failure, append));
                            }
                            return append;
                        });
            } catch (RuntimeException e) {
                append.fail(toAppendException(e, append));
            }
        }
    }

    /**
     * Publishes the group, and then flushes. The server answers the flush's ping only after it has read everything before it
     * on that connection, and it reports any refusal before that answer.
     */
    private void publishToCore(List<PendingAppend> group) {
        Connection connection = nats.connectionForAppend();
        long reconnects = connection.getStatistics().getReconnects();
        connection.clearLastError();
        for (PendingAppend append : group) {
            try {
                connection.publish(NatsMessages.toMessage(append.record(), connection));
            } catch (RuntimeException e) {
                append.fail(toAppendException(e, append));
            }
        }
        // Flushing a connection that has replaced this one would confirm nothing.
        String error = nats.call(current -> {
            NatsConnection.flush(connection);
            return requireNonNullElse(connection.getLastError(), "");
        });
        nats.health.succeeded();
        if (!error.isEmpty() || connection.getStatistics().getReconnects() != reconnects) {
            throw new IllegalStateException(error.isEmpty() ? "the connection broke during the write" : error);
        }
        group.forEach(PendingAppend::succeed);
    }

    private static PublishAck checkAck(Message reply, @Nullable ExpectedStream expected, String subject) {
        if (reply.isStatusMessage()) {
            throw new JetStreamStatusException(reply.getStatus());
        }
        try {
            PublishAck ack = new PublishAck(reply);
            if (expected != null && !expected.name().equals(ack.getStream())) {
                throw expected.refusal(subject);
            }
            return ack;
        } catch (JetStreamApiException e) {
            throw expected != null && e.getApiErrorCode() == OTHER_STREAM_CODE
                    ? expected.refusal(subject)
                    : new CompletionException(e);
        } catch (IOException e) {
            throw new CompletionException(e);
        }
    }

    private static AppendException toAppendException(Throwable failure, PendingAppend append) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof AppendException appendFailure) {
                return appendFailure;
            }
            if (cause instanceof JetStreamApiException api && TOO_LARGE_CODES.contains(api.getApiErrorCode())) {
                return new AppendException(
                        AppendException.Kind.TOO_LARGE,
                        "the event is larger than its NATS stream takes (max_msg_size)",
                        failure);
            }
            if (cause instanceof JetStreamStatusException rejected
                    && rejected.getStatus().isNoResponders()) {
                return new AppendException(
                        AppendException.Kind.UNAVAILABLE,
                        "no JetStream stream takes the subject "
                                + append.record().topic(),
                        failure);
            }
        }
        return AppendException.unconfirmed("NATS", failure);
    }
}
