package dev.serai.admin;

import dev.serai.config.compile.Subscription;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.state.SavedPositions;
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
 * @param complete false if an engine has not answered, so that {@code positions} may lack partitions
 */
public record SubscriptionReport(
        Subscription subscription,
        @Nullable Subscription registered,
        SubscriptionStatus status,
        List<PartitionPosition> positions,
        boolean complete) {
    /**
     * The subscription's position in one partition.
     *
     * @param next the first position that the subscription has not settled
     * @param nextAsText that position as the broker's own tools show it
     * @param bound the partition's {@linkplain Log#upperBounds upper bound}, or null if the engine has not answered
     * @param lag the number of records from {@code next} to the end, matching or not; null if the engine does not count records
     * @param owned whether this instance reads the partition
     */
    public record PartitionPosition(
            String engine,
            String partition,
            Position next,
            String nextAsText,
            @Nullable Position bound,
            @Nullable Long lag,
            boolean owned) {}

    /**
     * Returns a report for each of the subscriptions that this instance runs. For an engine that is unavailable, a report has only the
     * positions that this instance holds in memory. Blocks.
     */
    public static List<SubscriptionReport> of(AdminContext bus, List<Subscription> subscriptions) {

        List<AdminContext.OpenEngine> engines = bus.engines();
        List<EnginePositions> enginePositions = subscriptions.isEmpty()
                ? List.of()
                : engines.stream().map(engine -> EnginePositions.read(bus, engine)).toList().stream()
                        .map(CompletableFuture::join)
                        .toList();
        // The ends of the partitions are read first, so that a subscription which keeps up has reached them.
        Map<String, SubscriptionStatus> statuses = bus.delivery()
                .statuses(subscriptions.stream().map(Subscription::key).toList())
                .join();
        boolean complete = enginePositions.stream().allMatch(EnginePositions::answered);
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
                                .toList(),
                        complete));
            }
        }
        return reports;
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
            boolean answered,
            Map<String, Map<String, Position>> saved,
            Map<String, Position> starts,
            Map<String, Position> ends) {
        static CompletableFuture<EnginePositions> read(AdminContext bus, AdminContext.OpenEngine engine) {
            Log log = engine.log();
            return bus.ask(
                            engine,
                            () -> new EnginePositions(
                                    engine, true, SavedPositions.read(log.state()), log.starts(), log.upperBounds()))
                    .thenApply(answer ->
                            answer.orElseGet(() -> new EnginePositions(engine, false, Map.of(), Map.of(), Map.of())));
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
                Long lag = end == null || !engine.log().countsRecords()
                        ? null
                        : Long.valueOf(Math.max(0, end.offset() - next.offset()));
                return new PartitionPosition(
                        engineName,
                        partition,
                        next,
                        engine.log().describe(next),
                        end,
                        lag,
                        inMemory.containsKey(partition));
            });
        }
    }
}
