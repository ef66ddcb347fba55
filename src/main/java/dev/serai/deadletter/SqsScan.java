package dev.serai.deadletter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/**
 * One pass over a queue. SQS can only be read by receiving, so what the pass keeps stays hidden until it ends, and is then
 * shown again. After a crash it shows again by itself.
 */
final class SqsScan implements DeadLetterQueue.Scan {
    private static final class Hidden {
        final String receipt;
        long seconds = FIRST_SECONDS;
        long since = System.nanoTime();

        Hidden(String receipt) {
            this.receipt = receipt;
        }
    }

    private static final int FIRST_SECONDS = 30;

    /** SQS hides a message for twelve hours at most, counted from its receipt. */
    private static final int LONGEST_SECONDS = 1800;

    /** SQS allows about 120,000. */
    private static final int MOST_HIDDEN = 50_000;

    private static final int MOST_PART_BYTES = 32 << 20;

    /** SQS keeps only a rough order, so a few newer messages do not show that the older ones are through. */
    private static final int MOST_NEWER_IN_A_ROW = 200;

    private final SqsClient sqs;
    private final String url;
    private final Instant before;
    private final Runnable closed;
    private final long expected;
    private final Map<String, Hidden> hidden = new HashMap<>();
    private final Map<String, Message> manifests = new HashMap<>();
    private final Map<String, Message> parts = new HashMap<>();
    private final Map<String, List<String>> partsOf = new HashMap<>();
    private long older;
    private long unreadable;
    private long partBytes;
    private long extendedAt = System.nanoTime();
    private boolean crowded;

    SqsScan(SqsClient sqs, String url, Instant before, Runnable closed) {
        this.sqs = sqs;
        this.url = url;
        this.before = before;
        this.closed = closed;
        expected = count();
    }

    @Override
    public List<DeadLetterQueue.Stored> next() {
        List<DeadLetterQueue.Stored> letters = new ArrayList<>();
        for (int empty = 0, newer = 0;
                letters.isEmpty() && empty < (older < expected ? 3 : 1) && newer < MOST_NEWER_IN_A_ROW; ) {
            crowded = hidden.size() >= MOST_HIDDEN || partBytes >= MOST_PART_BYTES;
            if (crowded) {
                break;
            }
            extend();
            // Only a long poll asks all of SQS's servers.
            List<Message> messages = sqs.receiveMessage(request -> request.queueUrl(url)
                            .maxNumberOfMessages(10)
                            .waitTimeSeconds(1)
                            .visibilityTimeout(FIRST_SECONDS)
                            .messageAttributeNames("All")
                            .messageSystemAttributeNames(MessageSystemAttributeName.SENT_TIMESTAMP))
                    .messages();
            empty = messages.isEmpty() ? empty + 1 : 0;
            for (Message message : messages) {
                newer = take(message, letters) ? 0 : newer + 1;
            }
        }
        return letters;
    }

    /** A manifest goes before its parts, so that no letter is ever seen without them. */
    @Override
    public void delete(List<String> ids) {
        erase(ids);
        erase(ids.stream()
                .flatMap(id -> requireNonNullElse(partsOf.remove(id), List.<String>of()).stream())
                .toList());
    }

    @Override
    public @Nullable String whyIncomplete() {
        if (crowded) {
            return "it can keep only " + MOST_HIDDEN + " messages hidden; repair or purge some, and scan again";
        }
        if (unreadable > 0) {
            return unreadable + " letters have a newer format; run the newer Serai that wrote them";
        }
        if (!manifests.isEmpty()) {
            return manifests.size() + " large letters lack some of their parts";
        }
        return older >= expected
                ? null
                : "SQS counted about " + expected + " messages and handed out " + older
                        + "; the rest are hidden by another reader or a scan that was cut off, or were not there";
    }

    @Override
    public void close() {
        try {
            hidden.values().forEach(message -> message.seconds = 0);
            hide(List.copyOf(hidden.values()));
        } finally {
            closed.run();
        }
    }

    private long count() {
        return sqs
                .getQueueAttributes(request -> request.queueUrl(url)
                        .attributeNames(
                                QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES,
                                QueueAttributeName.APPROXIMATE_NUMBER_OF_MESSAGES_NOT_VISIBLE))
                .attributes()
                .values()
                .stream()
                .mapToLong(Long::parseLong)
                .sum();
    }

    /** Says whether the message is one from before the pass that it had not seen yet. */
    private boolean take(Message message, List<DeadLetterQueue.Stored> letters) {
        if (hidden.put(message.messageId(), new Hidden(message.receiptHandle())) != null) {
            return false;
        }
        Map<String, String> attributes = attributes(message);
        boolean old = time(message).isBefore(before);
        // The count was taken a moment after the pass began, so it may include a few newer ones.
        older += time(message).isBefore(before.plusSeconds(1)) ? 1 : 0;
        if (SqsMessages.isNewer(attributes)) {
            unreadable++;
        } else if (attributes.containsKey("part")) {
            partBytes += message.body().length();
            parts.put(attributes.get("part"), message);
        } else if (old && SqsMessages.isManifest(attributes)) {
            manifests.put(message.messageId(), message);
        } else if (old) {
            letters.add(new DeadLetterQueue.Stored(
                    message.messageId(),
                    SqsMessages.read(attributes, SqsMessages.body(attributes, message.body()), time(message))));
        }
        manifests.values().removeIf(manifest -> assemble(manifest, letters));
        return old;
    }

    private boolean assemble(Message manifest, List<DeadLetterQueue.Stored> letters) {
        List<String> names = SqsMessages.partNames(manifest.body());
        byte[] body = names.isEmpty() || !parts.keySet().containsAll(names)
                ? null
                : SqsMessages.join(
                        manifest.body(),
                        names.stream()
                                .map(name -> requireNonNull(parts.get(name)).body())
                                .toList());
        if (body != null) {
            List<Message> own = names.stream().map(parts::remove).toList();
            own.forEach(part -> partBytes -= part.body().length());
            partsOf.put(
                    manifest.messageId(), own.stream().map(Message::messageId).toList());
            letters.add(new DeadLetterQueue.Stored(
                    manifest.messageId(), SqsMessages.read(attributes(manifest), body, time(manifest))));
        }
        return body != null;
    }

    private void erase(List<String> ids) {
        for (int from = 0; from < ids.size(); from += 10) {
            List<String> some = ids.subList(from, Math.min(ids.size(), from + 10));
            var answer = sqs.deleteMessageBatch(request -> request.queueUrl(url)
                    .entries(IntStream.range(0, some.size())
                            .mapToObj(i -> DeleteMessageBatchRequestEntry.builder()
                                    .id(String.valueOf(i))
                                    .receiptHandle(requireNonNull(hidden.get(some.get(i))).receipt)
                                    .build())
                            .toList()));
            answer.successful().forEach(done -> hidden.remove(some.get(Integer.parseInt(done.id()))));
            if (!answer.failed().isEmpty()) {
                throw new IllegalStateException(
                        "SQS did not delete a letter: " + answer.failed().get(0).code());
            }
        }
    }

    /** Each time for twice as long, so that a long pass makes few calls and a short one that is cut off hides little. */
    private void extend() {
        long now = System.nanoTime();
        if (now - extendedAt > TimeUnit.SECONDS.toNanos(1)) {
            extendedAt = now;
            List<Hidden> due = hidden.values().stream()
                    .filter(message -> now - message.since > TimeUnit.SECONDS.toNanos(message.seconds) / 2)
                    .toList();
            for (Hidden message : due) {
                message.seconds = Math.min(LONGEST_SECONDS, 2 * message.seconds);
                message.since = now;
            }
            hide(due);
        }
    }

    /** An entry that fails has shown again already. */
    private void hide(List<Hidden> messages) {
        for (int from = 0; from < messages.size(); from += 10) {
            List<Hidden> some = messages.subList(from, Math.min(messages.size(), from + 10));
            sqs.changeMessageVisibilityBatch(request -> request.queueUrl(url)
                    .entries(IntStream.range(0, some.size())
                            .mapToObj(i -> ChangeMessageVisibilityBatchRequestEntry.builder()
                                    .id(String.valueOf(i))
                                    .receiptHandle(some.get(i).receipt)
                                    .visibilityTimeout((int) some.get(i).seconds)
                                    .build())
                            .toList()));
        }
    }

    private static Map<String, String> attributes(Message message) {
        return message.messageAttributes().entrySet().stream()
                .filter(each -> each.getValue().stringValue() != null)
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().stringValue()));
    }

    /** By the bus's clock where the message says, since SQS's may differ. */
    private static Instant time(Message message) {
        try {
            return Instant.parse(attributes(message).getOrDefault("time", ""));
        } catch (DateTimeParseException foreign) {
            return Instant.ofEpochMilli(
                    Long.parseLong(message.attributes().getOrDefault(MessageSystemAttributeName.SENT_TIMESTAMP, "0")));
        }
    }
}
