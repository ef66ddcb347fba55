package dev.serai.deadletter;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.Message;

/**
 * Stores the messages of an SQS queue again, so that their retention starts anew. It claims messages as a scan does, and so never
 * touches those of a running repair. Once one message is due, all are renewed, because a copy of only the oldest would put it
 * behind later events of its key. Blocks, and is for one thread.
 */
final class SqsRenewal {
    /** How many newer messages in a row end a pass that still misses some of the messages that SQS counted. */
    private static final int MAX_NEWER_WHILE_INCOMPLETE = 2000;

    private static final int MAX_EMPTY_WHILE_INCOMPLETE = 3;

    /** SQS hands messages out in only a rough order, so this many are sorted by age before they are copied. */
    private static final int MAX_SORTED_MESSAGES = 1000;

    private static final int MAX_SORTED_BYTES = 16 << 20;

    private final SqsClient sqs;
    private final String url;
    private final Duration claimDuration;
    private final BooleanSupplier stopRequested;

    /**
     * How a check ended.
     *
     * @param complete whether the check has read every message, so that repeating it soon would gain nothing
     * @param failure why some message that is due was not renewed, or null
     */
    record Result(boolean complete, @Nullable String failure) {
        static final Result COMPLETE = new Result(true, null);
        static final Result INCOMPLETE = new Result(false, null);
    }

    /** How a pass over the queue ended. */
    private enum End {
        COMPLETE,
        /** SQS counted more messages than it handed out, or the bus is stopping. */
        INCOMPLETE,
        /** The pass found a message that is due, or could not hide enough messages to rule one out. */
        DUE
    }

    SqsRenewal(SqsClient sqs, String url, Duration claimDuration, BooleanSupplier stopRequested) {
        this.sqs = sqs;
        this.url = url;
        this.claimDuration = claimDuration;
        this.stopRequested = stopRequested;
    }

    /** Renews all messages if one was sent before the given time. */
    Result renewIfAnySentBefore(Instant time) {
        SqsReceipts receipts = new SqsReceipts(sqs, url, claimDuration);
        End end;
        try {
            end = pass(
                    receipts,
                    1,
                    message -> false,
                    message -> !isPart(message) && SqsScan.sentAt(message).isBefore(time));
        } finally {
            receipts.release();
        }
        return end == End.DUE ? renewAll() : new Result(end == End.COMPLETE, null);
    }

    Result renewAll() {
        SqsReceipts receipts = new SqsReceipts(sqs, url, claimDuration);
        try {
            SqsCopier copier = new SqsCopier(sqs, url, receipts);
            End end = pass(receipts, MAX_SORTED_MESSAGES, copier::isCopy, message -> {
                copier.add(message);
                return false;
            });
            return new Result(end == End.COMPLETE, copier.refusal());
        } finally {
            receipts.release();
        }
    }

    /**
     * Renews a queue whose redrive policy moves a message that has been received too often. A copy's receive count starts again, so
     * this copies every message that it receives, even a new one or when the bus is stopping. It ends by receiving no more messages
     * than SQS counted.
     */
    Result renewAllReceived() {
        SqsReceipts receipts = new SqsReceipts(sqs, url, claimDuration);
        try {
            SqsCopier copier = new SqsCopier(sqs, url, receipts);
            List<Message> window = new ArrayList<>();
            long unseen = SqsScan.count(sqs, url);
            Instant start = Instant.now();
            int empty = 0;
            for (long remaining = unseen;
                    remaining > 0 && empty < MAX_EMPTY_WHILE_INCOMPLETE && !stopRequested.getAsBoolean(); ) {
                List<Message> received = receipts.receive(remaining).fresh();
                empty = received.isEmpty() ? empty + 1 : 0;
                remaining -= received.size();
                unseen -= received.stream()
                        .filter(message -> !copier.isCopy(message)
                                && !SqsScan.sentAt(message).isAfter(start))
                        .count();
                window.addAll(received);
                if (empty > 0 || isFull(window, MAX_SORTED_MESSAGES)) {
                    copyOldestFirst(window, copier);
                }
            }
            copyOldestFirst(window, copier);
            if (unseen > 0) {
                copier.copyIncomplete();
            }
            return new Result(unseen == 0, copier.refusal());
        } finally {
            receipts.release();
        }
    }

    private static void copyOldestFirst(List<Message> window, SqsCopier copier) {
        window.stream().sorted(Comparator.comparing(SqsScan::sentAt)).forEach(copier::add);
        window.clear();
    }

    /** A part is as old as its manifest, and a part without a manifest is left to expire. */
    private static boolean isPart(Message message) {
        Map<String, String> attributes = SqsScan.attributes(message);
        return !SqsMessages.isManifest(attributes) && SqsMessages.sharedId(attributes, message.body()) != null;
    }

    /**
     * Shows the visitor each message that was sent before the pass began, until the visitor answers that one is due. Within each
     * window of messages, the oldest comes first.
     */
    private End pass(SqsReceipts receipts, int windowSize, Predicate<Message> isCopy, Predicate<Message> visitor) {
        List<Message> window = new ArrayList<>();
        long unseen = SqsScan.count(sqs, url);
        Instant start = Instant.now();
        int empty = 0;
        int newer = 0;
        while (empty < (unseen > 0 ? MAX_EMPTY_WHILE_INCOMPLETE : 1)
                && newer < (unseen > 0 ? MAX_NEWER_WHILE_INCOMPLETE : SqsScan.MAX_CONSECUTIVE_NEWER)) {
            if (stopRequested.getAsBoolean()) {
                return End.INCOMPLETE;
            }
            if (receipts.size() >= SqsScan.MAX_HIDDEN_MESSAGES) {
                return End.DUE;
            }
            SqsReceipts.Received received = receipts.receive();
            empty = received.fresh().isEmpty() && received.repeated() == 0 ? empty + 1 : 0;
            newer += received.repeated();
            for (Message message : received.fresh()) {
                if (isCopy.test(message) || SqsScan.sentAt(message).isAfter(start)) {
                    newer++;
                } else {
                    window.add(message);
                    newer = 0;
                    unseen--;
                }
            }
            // On a FIFO queue, the messages in the window hide the later messages of their groups.
            if (!window.isEmpty()
                    && (empty > 0 || newer >= SqsScan.MAX_CONSECUTIVE_NEWER || isFull(window, windowSize))) {
                window.sort(Comparator.comparing(SqsScan::sentAt));
                for (Message message : window) {
                    if (stopRequested.getAsBoolean()) {
                        return End.INCOMPLETE;
                    }
                    if (visitor.test(message)) {
                        return End.DUE;
                    }
                }
                window.clear();
                empty = 0;
                newer = 0;
            }
        }
        return unseen > 0 ? End.INCOMPLETE : End.COMPLETE;
    }

    private static boolean isFull(List<Message> window, int windowSize) {
        return window.size() >= windowSize
                || window.stream().mapToLong(message -> message.body().length()).sum() >= MAX_SORTED_BYTES;
    }
}
