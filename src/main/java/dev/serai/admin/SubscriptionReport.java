package dev.serai.admin;

import dev.serai.config.compile.Subscription;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.state.SavedPositions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of a subscription on this instance, and its position in every partition.
 *
 * @param registered the version of the subscription that the engines have registered, or null until all engines have saved its start
 */
public record SubscriptionReport(
        Subscription subscription,
        @Nullable Subscription registered,
        SubscriptionStatus status,
        List<PartitionPosition> positions) {
    /**
     * The subscription's position in one partition.
     *
     * @param next the first position that the subscription has not settled
     * @param nextAsText that position as the broker's own tools show it
     * @param lag the number of records from {@code next} to the end, matching or not; null if the engine does not count records
     * @param owned whether this instance reads the partition
     */
    public record PartitionPosition(
            String engine,
            String partition,
            Position next,
            String nextAsText,
            @Nullable Long lag,
            boolean owned) {}

    /**
     * Returns a report for each of the subscriptions that this instance runs. For an engine that is unavailable, a report has only the
     * positions that this instance holds in memory. Blocks.
     */
    public static List<SubscriptionReport> of(AdminContext bus, List<Subscription> subscriptions) {
        Map<String, SubscriptionStatus> statuses = bus.delivery()
                .statuses(subscriptions.stream().map(Subscription::key).toList())
                .join();
        List<AdminContext.OpenEngine> engines = bus.engines();
        List<EnginePositions> enginePositions = subscriptions.isEmpty()
                ? List.of()
                : engines.stream().map(engine -> EnginePositions.read(bus, engine)).toList().stream()
                        .map(CompletableFuture::join)
                        .toList();
        List<SubscriptionReport> reports = new ArrayList<>();
        for (Subscription subscription : subscriptions) {
            SubscriptionStatus status = statuses.get(subscription.key());
            if (status != null) {
                reports.add(new SubscriptionReport(
                        subscription,
                        registeredVersion(subscription, engines),
                        status,
                        enginePositions.stream()
                                .flatMap(engine -> engine.positionsOf(subscription, status))
                                .toList()));
            }
        }
        return reports;
    }

    /** Returns the consumer lag in records, summed over the partitions where it is known. */
    public long lag() {
        return positions.stream()
                .flatMap(position -> Stream.ofNullable(position.lag()))
                .mapToLong(lag -> lag)
                .sum();
    }

    /** Returns the age of the oldest event that this instance holds in memory for the subscription, or 0 if it holds none. */
    public long lagSeconds(Instant now) {
        return status.oldest() == null
                ? 0
                : Math.max(0, Duration.between(status.oldest(), now).toSeconds());
    }

    /** Returns an older version if any engine still has one, and null if any engine has not registered the subscription. */
    private static @Nullable Subscription registeredVersion(
            Subscription subscription, List<AdminContext.OpenEngine> engines) {
        List<Subscription> versions = engines.stream()
                .flatMap(engine -> Stream.ofNullable(engine.reconciler().registered()))
                .flatMap(catalog -> Stream.ofNullable(catalog.subscription(subscription.key())))
                .toList();
        return versions.size() < engines.size()
                ? null
                : versions.stream()
                        .filter(version -> !version.spec().equals(subscription.spec()))
                        .findFirst()
                        .orElse(subscription);
    }

    /** The saved positions of all subscriptions in one engine and the bounds of its partitions, read once for many reports. */
    private record EnginePositions(
            AdminContext.OpenEngine engine,
            Map<String, Map<String, Position>> saved,
            Map<String, Position> starts,
            Map<String, Position> ends) {
        static CompletableFuture<EnginePositions> read(AdminContext bus, AdminContext.OpenEngine engine) {
            Log log = engine.log();
            return bus.ask(
                            engine,
                            () -> new EnginePositions(
                                    engine,
                                    SavedPositions.read(log.state()),
                                    log.starts(),
                                    log.countsRecords() ? log.ends() : Map.of()))
                    .thenApply(answer ->
                            answer.orElseGet(() -> new EnginePositions(engine, Map.of(), Map.of(), Map.of())));
        }

        /** A position in memory is newer than a saved one. A partition that has neither is read from its start. */
        Stream<PartitionPosition> positionsOf(Subscription subscription, SubscriptionStatus status) {
            String engineName = engine.engine().name();
            Map<String, Position> inMemory = status.positions().getOrDefault(engineName, Map.of());
            Map<String, Position> byPartition = new TreeMap<>(starts);
            saved.getOrDefault(subscription.key(), Map.of()).forEach(byPartition::replace);
            byPartition.putAll(inMemory);
            return byPartition.entrySet().stream().map(entry -> {
                String partition = entry.getKey();
                Position next = entry.getValue();
                Position end = ends.get(partition);
                Long lag = end == null ? null : Long.valueOf(Math.max(0, end.offset() - next.offset()));
                return new PartitionPosition(
                        engineName, partition, next, engine.log().describe(next), lag, inMemory.containsKey(partition));
            });
        }
    }
}
