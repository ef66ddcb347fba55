package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Loop;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.policy.AttemptCounts;
import dev.serai.delivery.policy.FairSharePool;
import dev.serai.event.EventIdentity;
import dev.serai.history.Outcome;
import dev.serai.json.SafeText;
import dev.serai.state.SubscriptionFault;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One event that one subscription has not settled.
 *
 * <pre>
 * QUEUED ──► READY ──► RUNNING ──► REMOVED     delivered, filtered out or dead-lettered
 *              ▲          │
 *              └─ WAITING ◄┘                   until its retry timer fires
 *
 * READY ◄──► PARKED                            until the ledger has answered
 * </pre>
 *
 * A delivery is also {@code REMOVED} when it is dropped from memory, to be read again later or by another instance.
 */
final class Delivery {
    enum State {
        /** An earlier event with the same key is not settled yet. */
        QUEUED,
        READY,
        RUNNING,
        WAITING,
        /** The delivery waits for the ledger's answer, or for another delivery with the same identity. */
        PARKED,
        REMOVED
    }

    final MatchedRecord record;
    final DeliverySource source;

    /** Counts up within a cursor. */
    long number;

    /** The loop's time when the delivery entered its window. */
    long addedAt;

    /** The deferred key for which the event was read again, or null if the event came in the order of the log. */
    @Nullable
    DeferredKey deferredKey;

    /** The memory that is charged for the subscription's own copies of the event, and that the delivery has asked for. */
    int copyBytes, wantedCopyBytes;

    /** Where the delivery's memory is charged in the pool, or null if it is within the subscription's reserved share. */
    FairSharePool.@Nullable Group charge;

    /** Whether the event was delivered, filtered out, skipped or dead-lettered. */
    boolean settled;

    /** The loop's time at which a {@code WAITING} delivery becomes ready. */
    long retryAt;

    State state = State.QUEUED;

    /** The neighbours among the cursor's unsettled deliveries, in the order of their positions. */
    @Nullable
    Delivery earlier, later;

    /** The neighbours among the deliveries with the same ordering key. */
    @Nullable
    Delivery ahead, behind;

    Loop.@Nullable Timer retryTimer;

    /** Once this is set, the subscriber is not called again and only the dead letter remains to be stored. */
    @Nullable
    Failure failure;

    int failedDeadLetterStores;

    /** Null unless the event is deduplicated. */
    @Nullable
    EventIdentity identity;

    Deduplicator.@Nullable KeyState ledgerKey;

    /** The sequence number of the batch request that carries the event now, or 0. */
    long batchSequence;

    /** Is set once a batch with the event has failed, so that the event is retried alone. */
    boolean sendAlone;

    /** When the first attempt began, in milliseconds since 1970. */
    long startedAt;

    /** Null until the delivery is settled, and for an event that was filtered out. */
    @Nullable
    Outcome outcome;

    private @Nullable AttemptCounts attemptCounts;

    Delivery(MatchedRecord record, DeliverySource source) {
        this.record = record;
        this.source = source;

        this.failure = record.failure;
    }

    void start(long millis) {
        state = State.RUNNING;
        startedAt = startedAt == 0 ? millis : startedAt;
        source.onStarted(this);
    }

    /** Returns null if no attempt has begun. */
    @Nullable
    DeliveryHistory history() {
        return startedAt == 0
                ? null
                : new DeliveryHistory(
                        attemptCounts, failure, failedDeadLetterStores, sendAlone, startedAt, wantedCopyBytes);
    }

    void restore(DeliveryHistory history) {
        attemptCounts = history.attemptCounts();
        failure = history.failure() != null ? history.failure() : failure;
        failedDeadLetterStores = history.failedDeadLetterStores();
        sendAlone = history.sendAlone();
        startedAt = history.startedAt();
        wantedCopyBytes = history.copyBytes();
    }

    /** The counts are created on the first failure, because most deliveries have none. */
    AttemptCounts attemptCounts() {
        attemptCounts = attemptCounts != null ? attemptCounts : new AttemptCounts();
        return attemptCounts;
    }

    int failedAttempts() {
        return attemptCounts == null ? 0 : attemptCounts.made();
    }

    String origin() {
        return source.origin(record.position);
    }

    /** Describes a halt at this event. {@code partition} is the name by which a later skip finds the event. */
    SubscriptionFault toHalt(String partition, Failure cause, Instant now) {
        return new SubscriptionFault(
                SubscriptionFault.place(partition, record.position),
                origin(),
                SafeText.of(requireNonNull(record.event()).getId(), SubscriptionFault.MAX_ID_LENGTH),
                SafeText.of(record.event().getType(), SubscriptionFault.MAX_ID_LENGTH),
                cause.reason().label(),
                cause.detail(),
                cause.status(),
                now);
    }
}
