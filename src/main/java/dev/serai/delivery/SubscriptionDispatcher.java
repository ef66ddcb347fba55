package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.Subscription;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.engine.Position;
import dev.serai.state.CursorAssignment;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one subscription's events on one shard. It connects the subscription's cursors, its {@link SubscriptionQueue}, its
 * {@link AttemptStarter} and its {@link KeyDeferrer}, and answers questions about their positions.
 */
final class SubscriptionDispatcher {
    /**
     * How far the subscription has come on one shard.
     *
     * @param oldest see {@link SubscriptionStatus#oldest}
     * @param positions the oldest unsettled positions, by engine and partition
     * @param limitReached which limit keeps events waiting, or null if none does
     */
    record Progress(
            Map<String, Instant> oldest,
            Map<String, Map<String, Position>> positions,

            @Nullable String limitReached) {}

    final SubscriptionContext context;
    final SubscriptionQueue queue;

    private final Set<Cursor> cursors = new LinkedHashSet<>();
    private final AttemptStarter starter;
    private final KeyDeferrer deferrer;

    SubscriptionDispatcher(SharedSubscription shared, ShardContext shard) {
        this.context = new SubscriptionContext(shared, shard);
        this.queue = new SubscriptionQueue(context, this::takeTurn);
        this.starter = new AttemptStarter(new OutcomeHandler(queue));
        this.deferrer = new KeyDeferrer(queue, cursors);
        configure();
    }

    /** Applies the subscription's present settings and the shard's present limits. Deliveries in memory stay. */
    void configure() {
        queue.accounts.regroup();
        if (context.hasTarget()) {
            Subscription subscription = context.subscription();
            SubscriptionSpec spec = subscription.spec();
            ShardResources resources = context.shard.resources();
            queue.window.resize(
                    spec.concurrency(),
                    spec.subscriber().mode() == SubscriberSpec.Mode.BATCH ? DeliveryBatch.MAX_EVENTS : 1,
                    resources.subscriptionCount(),
                    resources.shardsInUse(),
                    resources.reservedBytes(subscription.namespace()));
            queue.setOrdering(
                    spec.ordering(),
                    () -> cursors.stream().flatMap(Cursor::deliveries).toList());
            queue.checkRoomForCatchUp();
        }
        queue.onRoom();
    }

    Cursor openCursor(PartitionState partition, CursorAssignment assignment) {
        Cursor cursor = new Cursor(partition, queue, assignment);
        cursors.add(cursor);
        queue.activate();
        return cursor;
    }

    void closeCursor(Cursor cursor) {
        cursor.close();
        cursors.remove(cursor);
    }

    /** Returns whether the subscription was removed, and has no cursor and no running attempt left. */
    boolean isFinished() {
        return context.shared.isRemoved() && cursors.isEmpty() && queue.window.events() == 0;
    }

    /** Returns whether the subscription would deliver sooner if the live reader moved on. */
    boolean isStarved() {
        boolean idle = queue.requestsInFlight == 0 && queue.toSend.isEmpty();
        return context.hasTarget()
                && !context.isHeld()
                && queue.detachedCursors < cursors.size()
                && queue.window.isBelow(idle ? 1 : 4);
    }

    /** Returns null if this shard does not have the partition. */
    @Nullable
    DeliveryLocation locate(String engine, String partition, Position position, @Nullable String key) {
        return cursorsIn(engine)
                .filter(cursor -> cursor.isCurrent() && cursor.partition.name.equals(partition))
                .findFirst()
                .map(cursor -> new CursorProgress(cursor).locate(position, key))
                .orElse(null);
    }

    /** Returns the oldest unsettled positions of the cursors with this serial, by partition. */
    Map<String, Position> positions(String engine, long serial) {
        return cursorsIn(engine)
                .filter(cursor -> cursor.serial == serial)
                .collect(Collectors.toMap(
                        cursor -> cursor.partition.name, cursor -> new CursorProgress(cursor).oldestUnsettled()));
    }

    Progress progress() {
        Map<String, Map<String, Position>> positions = new HashMap<>();
        cursors.stream()
                .filter(Cursor::isCurrent)
                .forEach(cursor -> positions
                        .computeIfAbsent(cursor.partition.source.engine(), unused -> new HashMap<>())
                        .put(cursor.partition.name, new CursorProgress(cursor).oldestUnsettled()));
        Map<String, Instant> oldest = new HashMap<>();
        cursors.stream()
                .filter(Cursor::isCurrent)
                .forEach(cursor -> new CursorProgress(cursor)
                        .oldestStoredAt()
                        .ifPresent(millis -> oldest.put(cursor.partition.qualifiedName, Instant.ofEpochMilli(millis))));
        return new Progress(oldest, positions, limitReached());
    }

    /** Returns which limit keeps events waiting, or null if none does. */
    @Nullable
    String limitReached() {
        ResourceAccounts accounts = queue.accounts;
        String setting = accounts.connections.isWaiting()
                ? "connections"
                : accounts.threads.isWaiting() ? "threads" : accounts.eventBytes.isWaiting() ? "bytes" : null;
        if (setting != null) {
            return "other subscriptions have taken what serai.limits.delivery-" + setting + " allows";
        }
        return queue.detachedCursors > 0
                        && queue.toSend.isEmpty()
                        && cursors.stream()
                                .anyMatch(cursor -> !cursor.isAttached()
                                        && cursor.deferred() != null
                                        && !requireNonNull(cursor.deferred()).hasRoom())
                ? "more keys wait for a retry than Serai can keep track of"
                : null;
    }

    private Stream<Cursor> cursorsIn(String engine) {
        return cursors.stream()
                .filter(cursor -> cursor.partition.source.engine().equals(engine));
    }

    private void takeTurn(long now) {
        starter.startAttempts(now);
        if (queue.mayNeedDeferral()) {
            deferrer.run(now);
        }
    }
}
