package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.delivery.policy.RetryDecision;
import dev.serai.subscriber.AttemptTracing;
import dev.serai.subscriber.EncodedEvent;
import dev.serai.tracing.TraceSpan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The deliveries that share one request in batch mode. Each passes the deliver route alone, and the request is sent once every one has
 * reached {@code serai:deliver} or has left the route. A batch can carry several events of one key, in their order.
 */
final class DeliveryBatch {
    static final int MAX_EVENTS = 100;

    private static final int MAX_BYTES = 1 << 20;
    private static final RetryDecision RETRY_AT_ONCE = new RetryDecision.Retry(0, null);

    private final OutcomeHandler outcomes;
    private final SubscriberRequest request;
    private final List<QueuedAttempt> attempts = new ArrayList<>();
    private long bytes;
    private int attemptsInRoute;

    DeliveryBatch(OutcomeHandler outcomes, SubscriberRequest request) {
        this.outcomes = outcomes;
        this.request = request;
    }

    /** An empty batch has room for any delivery. */
    boolean hasRoomFor(Delivery delivery) {
        return attempts.isEmpty()
                || (attempts.size() < MAX_EVENTS
                        && bytes + delivery.record.estimatedBytes <= MAX_BYTES
                        && !delivery.sendAlone
                        && !attempts.get(0).delivery.sendAlone);
    }

    void add(Delivery delivery) {
        attempts.add(new QueuedAttempt(delivery, outcomes, request, this));
        bytes += delivery.record.estimatedBytes;
        attemptsInRoute++;
    }

    List<QueuedAttempt> attempts() {
        return attempts;
    }

    /** Is called when an attempt has reached {@code serai:deliver}, or has ended before it. */
    void onAttemptArrived() {
        if (--attemptsInRoute > 0) {
            return;
        }
        List<QueuedAttempt> included = new ArrayList<>(attempts.size());
        List<QueuedAttempt> outOfOrder = new ArrayList<>(0);
        for (QueuedAttempt attempt : attempts) {
            Delivery ahead = attempt.delivery.ahead;
            if (attempt.toSend() != null
                    && attempt.mayStillSend()
                    && (ahead == null || ahead.batchSequence == request.sequence)) {
                attempt.delivery.batchSequence = request.sequence;
                included.add(attempt);
            } else if (attempt.toSend() != null) {
                // An earlier event of its key is unsettled and is not in this request, or the partition has moved.
                outOfOrder.add(attempt);
            }
        }
        outOfOrder.forEach(attempt -> attempt.decide(RETRY_AT_ONCE));
        if (included.isEmpty()) {
            outcomes.onRequestCancelled(request);
        } else {
            send(included);
        }
    }

    private void send(List<QueuedAttempt> included) {
        TraceSpan span = startSpan(included);
        List<EncodedEvent> events = included.stream()
                .map(attempt -> requireNonNull(attempt.toSend()).withSpan(span))
                .toList();
        new SubscriberCall(outcomes.queue, request, AttemptTracing.ending(span, reply -> {
                    RetryDecision decision =
                            outcomes.onReply(included.size() == 1 ? included.get(0).delivery : null, request, reply);
                    for (QueuedAttempt attempt : included) {
                        attempt.delivery.batchSequence = 0;
                        attempt.delivery.sendAlone = true;
                        attempt.decide(decision);
                    }
                }))
                .start(call -> included.get(0).target().subscriber().sendBatch(events, call));
    }

    /** Returns null without tracing. */
    private static @Nullable TraceSpan startSpan(List<QueuedAttempt> included) {
        AttemptTracing tracing = included.get(0).target().tracing();
        if (tracing == null) {
            return null;
        }
        return included.size() == 1
                ? included.get(0).startSpan(AttemptTracing::subscriberSpan)
                : tracing.subscriberSpan()
                        .start(included.stream()
                                .map(attempt -> requireNonNull(attempt.event()))
                                .toList());
    }
}
