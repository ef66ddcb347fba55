package dev.serai.deadletter;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchResponse;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;

/**
 * The messages that one scan has received and not deleted. Their visibility time-out is the scan's claim on them, and a
 * {@link Heartbeat} extends it. A receipt handle whose time-out may have ended is never used to change the visibility,
 * because the message may belong to another reader by then. For one thread.
 */
final class SqsReceipts {
    /** The messages of one call that are new to the scan, and the number of those that it already had. */
    record Received(List<Message> fresh, int repeated) {}

    /** Both times are values of {@link System#nanoTime}. */
    private record Receipt(String id, String handle, Duration timeout, long renewAt, long deadline) {
        /** Returns a receipt whose time-out starts now. Call it just before the request is sent. */
        static Receipt starting(String id, String handle, Duration timeout) {
            return new Receipt(
                    id, handle, timeout, System.nanoTime() + timeout.toNanos() / 2, Heartbeat.deadline(timeout));
        }

        /**
         * Doubles the time-out, so that a long scan makes few calls, and a short scan that is killed hides its
         * messages only briefly.
         */
        Receipt extended() {
            Duration doubled = timeout.multipliedBy(2);
            return starting(id, handle, doubled.compareTo(MAX_TIMEOUT) < 0 ? doubled : MAX_TIMEOUT);
        }

        boolean isValid() {
            return Heartbeat.isBefore(deadline);
        }
    }

    /** SQS refuses an extension that ends more than twelve hours after the receipt, and the claim then lapses. */
    private static final Duration MAX_TIMEOUT = Duration.ofMinutes(30);

    private static final int BATCH_SIZE = 10;

    private final SqsClient sqs;
    private final String url;
    private final Duration firstTimeout;
    private final Map<String, Receipt> byId = new ConcurrentHashMap<>();
    private final Heartbeat heartbeat;

    SqsReceipts(SqsClient sqs, String url, Duration firstTimeout) {
        this.sqs = sqs;
        this.url = url;
        this.firstTimeout = firstTimeout;
        heartbeat = new Heartbeat(firstTimeout, this::extend);
    }

    Received receive() {
        return receive(BATCH_SIZE);
    }

    Received receive(long maxMessages) {
        // Otherwise a long scan could receive messages faster than it extends their time-outs.
        heartbeat.awaitRenewal();
        Receipt times = Receipt.starting("", "", firstTimeout);
        // Only a long poll asks all of SQS's servers.
        List<Message> messages = sqs.receiveMessage(request -> request.queueUrl(url)
                        .maxNumberOfMessages((int) Math.min(BATCH_SIZE, maxMessages))
                        .waitTimeSeconds(1)
                        .visibilityTimeout((int) firstTimeout.toSeconds())
                        .messageAttributeNames("All")
                        .messageSystemAttributeNames(
                                MessageSystemAttributeName.SENT_TIMESTAMP,
                                MessageSystemAttributeName.MESSAGE_GROUP_ID,
                                MessageSystemAttributeName.AWS_TRACE_HEADER))
                .messages();
        List<Message> fresh = new ArrayList<>();
        for (Message message : messages) {
            // Only the latest handle of a message deletes it.
            Receipt receipt = new Receipt(
                    message.messageId(), message.receiptHandle(), firstTimeout, times.renewAt(), times.deadline());
            if (byId.put(receipt.id(), receipt) == null) {
                fresh.add(message);
            }
        }
        return new Received(fresh, messages.size() - fresh.size());
    }

    int size() {
        return byId.size();
    }

    boolean holds(String id) {
        Receipt receipt = byId.get(id);
        return receipt != null && receipt.isValid();
    }

    /** Tries every message before it throws, so that one failure does not have the others delivered again. */
    void delete(List<String> ids) {
        String failure = null;
        for (List<String> batch : batches(ids.stream().filter(byId::containsKey).toList())) {
            var response = sqs.deleteMessageBatch(request -> request.queueUrl(url)
                    .entries(IntStream.range(0, batch.size())
                            .mapToObj(i -> DeleteMessageBatchRequestEntry.builder()
                                    .id(String.valueOf(i))
                                    .receiptHandle(requireNonNull(byId.get(batch.get(i)))
                                            .handle())
                                    .build())
                            .toList()));
            response.successful().forEach(entry -> byId.remove(batch.get(Integer.parseInt(entry.id()))));
            failure = response.failed().isEmpty()
                    ? failure
                    : response.failed().get(0).code();
        }
        if (failure != null) {
            throw new IllegalStateException("SQS did not delete a dead letter: " + failure);
        }
    }

    void stopExtending() {
        heartbeat.close();
    }

    /** Makes the messages visible again. */
    void release() {
        stopExtending();
        for (List<Receipt> batch : batches(List.copyOf(byId.values()))) {
            List<Receipt> ended = batch.stream()
                    .filter(Receipt::isValid)
                    .map(receipt -> Receipt.starting(receipt.id(), receipt.handle(), Duration.ZERO))
                    .toList();
            changeVisibility(ended);
        }
    }

    /** SQS counts a new time-out from the call. A receipt whose extension fails keeps its deadline and is tried again. */
    private void extend() {
        long now = System.nanoTime();
        List<Receipt> due = byId.values().stream()
                .filter(receipt -> now - receipt.renewAt() >= 0)
                .sorted(Comparator.comparingLong(receipt -> receipt.deadline() - now))
                .toList();
        for (List<Receipt> batch : batches(due)) {
            if (heartbeat.isClosed()) {
                return;
            }
            List<Receipt> valid = batch.stream().filter(Receipt::isValid).toList();
            List<Receipt> extended = valid.stream().map(Receipt::extended).toList();
            for (int i : changeVisibility(extended)) {
                if (valid.get(i).isValid()) {
                    byId.replace(valid.get(i).id(), valid.get(i), extended.get(i));
                }
            }
        }
    }

    /** Returns the indexes of the receipts whose time-out SQS has changed. */
    private List<Integer> changeVisibility(List<Receipt> batch) {
        if (batch.isEmpty()) {
            return List.of();
        }
        ChangeMessageVisibilityBatchResponse response = sqs.changeMessageVisibilityBatch(request -> request.queueUrl(
                        url)
                .entries(IntStream.range(0, batch.size())
                        .mapToObj(i -> ChangeMessageVisibilityBatchRequestEntry.builder()
                                .id(String.valueOf(i))
                                .receiptHandle(batch.get(i).handle())
                                .visibilityTimeout((int) batch.get(i).timeout().toSeconds())
                                .build())
                        .toList()));
        return response.successful().stream()
                .map(entry -> Integer.valueOf(entry.id()))
                .toList();
    }

    private static <T> List<List<T>> batches(List<T> all) {
        return IntStream.iterate(0, from -> from < all.size(), from -> from + BATCH_SIZE)
                .mapToObj(from -> all.subList(from, Math.min(all.size(), from + BATCH_SIZE)))
                .toList();
    }
}
