package dev.serai.delivery;

import dev.serai.concurrent.Loop;
import dev.serai.state.CheckpointStore;
import dev.serai.subscriber.DeliveryTarget;
import java.time.Clock;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One event loop's cursors, queues and timers. A subscription gets its dispatcher here when the shard first needs it. */
final class DeliveryShard {
    final ShardContext context;

    private final SharedSubscriptions subscriptions;

    /** By subscription key, with one more for malformed records. */
    private final Map<String, SubscriptionDispatcher> dispatchers = new LinkedHashMap<>();

    private final List<RecordBuffer> buffers = new CopyOnWriteArrayList<>();
    private final CatchUp catchUp;

    DeliveryShard(
            int index,
            Loop loop,
            DeliveryDependencies dependencies,
            SharedSubscriptions subscriptions,
            Deduplicator deduplicator) {
        Clock clock = dependencies.clock();
        this.subscriptions = subscriptions;
        this.context = new ShardContext(
                index,
                loop,
                clock,
                dependencies.workers(),
                dependencies.expressions(),
                dependencies.random(),
                new TurnScheduler(loop, clock, this::takeInRecords, this::startCatchUpReads),
                new ShardResources(dependencies.deliveryLimits(), loop),
                deduplicator,
                new RunRecorder(dependencies.runStore(), loop, clock),
                new EventMutator(dependencies.limits()),
                new HashMap<>());
        this.catchUp = new CatchUp(context, dependencies.failures());
    }

    /** Divides the shard's part of the limits among the subscriptions, and applies their settings. */
    void configure(List<DeliveryTarget> targets, int shardsInUse) {
        context.loop().assertCurrentThread();
        context.resources().configure(targets, shardsInUse);
        for (SubscriptionDispatcher dispatcher : List.copyOf(dispatchers.values())) {
            if (dispatcher.isFinished()) {
                dispatchers.remove(dispatcher.context.key);
                dispatcher.context.shared.setWaker(context.index(), null);
            } else {
                dispatcher.configure();
            }
        }
    }

    /** Returns null if this shard has not delivered for the subscription. */
    @Nullable
    SubscriptionDispatcher existingDispatcher(String key) {
        return dispatchers.get(key);
    }

    /** Returns null if there is no such subscription. */
    @Nullable
    SubscriptionDispatcher dispatcher(String key) {
        SubscriptionDispatcher dispatcher = dispatchers.get(key);
        if (dispatcher == null) {
            SharedSubscription shared = subscriptions.join(
                    key, context.index(), () -> context.loop().execute(() -> wake(key)));
            if (shared != null) {
                dispatcher = new SubscriptionDispatcher(shared, context);
                dispatchers.put(key, dispatcher);
            }
        }
        return dispatcher;
    }

    Partition newPartition(String name, PartitionSource source, CheckpointStore.Assignment assignment) {
        return new Partition(name, source, assignment, context.loop(), this::dispatcher, catchUp::onCursorLagging);
    }

    /** Thread-safe. */
    RecordBuffer openBuffer() {
        RecordBuffer buffer = new RecordBuffer(
                context, () -> dispatchers.values().stream().anyMatch(SubscriptionDispatcher::isStarved));
        buffers.add(buffer);
        return buffer;
    }

    /** Thread-safe. */
    void closeBuffer(RecordBuffer buffer) {
        buffers.remove(buffer);
    }

    void addTo(DeliveryStatistics total) {
        context.loop().assertCurrentThread();
        ShardResources resources = context.resources();
        context.latenciesByNamespace()
                .forEach((namespace, own) -> total.latencies(namespace).add(own));
        total.bytes += resources.eventBytes.used()
                + resources.deferredKeyBytes.used()
                + dispatchers.values().stream()
                        .mapToLong(dispatcher -> dispatcher.queue.window.reservedUsed())
                        .sum();
        total.connections += resources.connections.used();
        total.threads += resources.threads.used();
    }

    private void wake(String key) {
        SubscriptionDispatcher dispatcher = dispatchers.get(key);
        if (dispatcher != null) {
            dispatcher.queue.onRoom();
        }
    }

    private boolean takeInRecords() {
        boolean waiting = false;
        for (RecordBuffer buffer : buffers) {
            waiting |= buffer.offerWhileRoom();
        }
        return waiting;
    }

    private void startCatchUpReads() {
        catchUp.startReads();
    }
}
