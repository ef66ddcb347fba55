package dev.serai.deadletter;

import static java.util.Objects.requireNonNull;

import dev.serai.json.SafeText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeNameForSends;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeValue;
import software.amazon.awssdk.services.sqs.model.SendMessageRequest;
import software.amazon.awssdk.services.sqs.model.SqsException;

/**
 * Replaces received messages with copies at the end of their queue. An original is deleted only once SQS has its copy.
 *
 * <p>A large dead letter is copied once all its messages are here, and under a new id. A crash therefore leaves two whole dead
 * letters, or parts without a manifest. Such parts are not copied, so they expire. For one thread.
 */
final class SqsCopier {

    private static final int MAX_ATTRIBUTES = 10;

    private final SqsClient sqs;
    private final String url;
    private final SqsReceipts receipts;

    /** The messages of the large dead letters that are not complete yet, by their shared id. */
    private final Map<String, List<Message>> incomplete = new LinkedHashMap<>();

    /** The large dead letters that did not fit in memory. Their messages are copied one by one, and keep their id. */
    private final Set<String> copiedSingly = new HashSet<>();

    private final Set<String> firstCopyIds = new HashSet<>();
    private long incompleteBytes;
    private @Nullable String refusal;

    SqsCopier(SqsClient sqs, String url, SqsReceipts receipts) {
        this.sqs = sqs;
        this.url = url;
        this.receipts = receipts;
    }

    /** Recognises the earliest copies, which seem older than they are if SQS's clock is behind the bus's. */
    boolean isCopy(Message message) {
        return firstCopyIds.contains(message.messageId());
    }

    /** Describes the last dead letter whose copy SQS refused, or returns null if it refused none. */
    @Nullable
    String refusal() {
        return refusal;
    }

    void add(Message message) {
        String id = SqsMessages.sharedId(SqsScan.attributes(message), message.body());
        if (id == null || copiedSingly.contains(id)) {
            replace(List.of(message), null);
            return;
        }
        List<Message> messages = incomplete.computeIfAbsent(id, unused -> new ArrayList<>());
        messages.add(message);
        incompleteBytes += message.body().length();
        if (isComplete(messages)) {
            replace(remove(id), id);
        }
        while (incompleteBytes > SqsScan.MAX_PART_BYTES) {
            copySingly(incomplete.keySet().iterator().next());
        }
    }

    /** Copies the messages of large dead letters whose other messages another reader has. They keep their shared id. */
    void copyIncomplete() {
        List.copyOf(incomplete.keySet()).forEach(this::copySingly);
    }

    private void copySingly(String id) {
        copiedSingly.add(id);
        replace(remove(id), null);
    }

    private static boolean isManifest(Message message) {
        return SqsMessages.isManifest(SqsScan.attributes(message));
    }

    private static boolean isComplete(List<Message> messages) {
        Set<String> names = new HashSet<>();
        messages.forEach(message -> names.add(SqsScan.attributes(message).getOrDefault("part", "")));
        return messages.stream()
                .filter(SqsCopier::isManifest)
                .anyMatch(manifest -> names.containsAll(SqsMessages.partNames(manifest.body())));
    }

    /** Returns the messages of a large dead letter, with the manifest last. */
    private List<Message> remove(String id) {
        List<Message> messages = requireNonNull(incomplete.remove(id));
        messages.forEach(message -> incompleteBytes -= message.body().length());
        messages.sort(Comparator.comparing(SqsCopier::isManifest));
        return messages;
    }

    /** Gives the copies a new shared id in place of {@code oldId}, unless that is null. */
    private void replace(List<Message> messages, @Nullable String oldId) {
        List<String> ids = messages.stream().map(Message::messageId).toList();
        if (!ids.stream().allMatch(receipts::holds)) {
            throw new IllegalStateException("the claim on a dead letter has lapsed");
        }
        String newId = UUID.randomUUID().toString();
        try {
            messages.forEach(message -> send(oldId == null ? message : renamed(message, oldId, newId)));
        } catch (SqsException e) {
            if (!isRefusal(e)) {
                throw e;
            }
            refusal = "SQS refuses the copy of the dead letter " + ids.get(ids.size() - 1)
                    + ", which expires unless it is repaired: " + SafeText.of(e);
            return;
        }
        // The manifest goes first, so that no scan sees a manifest whose parts are gone.
        receipts.delete(ids.subList(ids.size() - 1, ids.size()));
        receipts.delete(ids.subList(0, ids.size() - 1));
    }

    private static Message renamed(Message message, String oldId, String newId) {
        if (isManifest(message)) {
            return message.toBuilder()
                    .body(message.body().replace('"' + oldId + '"', '"' + newId + '"'))
                    .build();
        }
        String name = requireNonNull(SqsScan.attributes(message).get("part"));
        return withAttribute(message, "part", newId + name.substring(oldId.length()));
    }

    /** Another producer's message gets the attribute {@code time} if it has room, because its copy has a new time in SQS. */
    private void send(Message message) {
        if (isForeign(message)
                && !message.messageAttributes().containsKey("time")
                && message.messageAttributes().size() < MAX_ATTRIBUTES) {
            try {
                sendUnchanged(
                        withAttribute(message, "time", SqsScan.sentAt(message).toString()));
                return;
            } catch (SqsException e) {
                if (!isRefusal(e)) {
                    throw e;
                }
                // The attribute may have made the message too large.
            }
        }
        sendUnchanged(message);
    }

    private void sendUnchanged(Message message) {
        SendMessageRequest.Builder request = SendMessageRequest.builder()
                .queueUrl(url)
                .messageBody(message.body())
                .messageAttributes(message.messageAttributes());
        String group =
                isForeign(message) ? message.attributes().get(MessageSystemAttributeName.MESSAGE_GROUP_ID) : null;
        if (url.endsWith(".fifo")) {
            String fresh = UUID.randomUUID().toString();
            request.messageDeduplicationId(fresh).messageGroupId(group != null ? group : fresh);
        } else {
            request.messageGroupId(group);
        }
        String trace = message.attributes().get(MessageSystemAttributeName.AWS_TRACE_HEADER);
        if (trace != null) {
            request.messageSystemAttributes(Map.of(
                    MessageSystemAttributeNameForSends.AWS_TRACE_HEADER,
                    MessageSystemAttributeValue.builder()
                            .dataType("String")
                            .stringValue(trace)
                            .build()));
        }
        String copyId = sqs.sendMessage(request.build()).messageId();
        if (firstCopyIds.size() < SqsScan.MAX_HIDDEN_MESSAGES) {
            firstCopyIds.add(copyId);
        }
    }

    private static boolean isForeign(Message message) {
        Map<String, String> attributes = SqsScan.attributes(message);
        return !(attributes.containsKey("reason") && attributes.containsKey("format"))
                && SqsMessages.sharedId(attributes, message.body()) == null;
    }

    /** Returns whether SQS refused this one message, as it does if the queue's size limit has been lowered. */
    private static boolean isRefusal(SqsException failure) {
        return failure.awsErrorDetails() != null
                && String.valueOf(failure.awsErrorDetails().errorCode())
                        .matches("Invalid(Parameter|Message|Attribute).*");
    }

    private static Message withAttribute(Message message, String name, String value) {
        Map<String, MessageAttributeValue> attributes = new HashMap<>(message.messageAttributes());
        attributes.put(
                name,
                MessageAttributeValue.builder()
                        .dataType("String")
                        .stringValue(value)
                        .build());
        return message.toBuilder().messageAttributes(attributes).build();
    }
}
