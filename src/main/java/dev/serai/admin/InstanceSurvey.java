package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.serai.config.compile.Engine;
import dev.serai.delivery.SubscriptionCondition;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.state.InstanceRoster;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the instances of a bus have last reported, read once for many subscriptions. */
final class InstanceSurvey {
    private record Other(InstanceRoster.Member member, boolean silent, InstanceReport report) {}

    private final String self;
    private final Map<String, Integer> ownPartitions;
    private final Set<String> localEngines;
    private final Instant now;

    /** Null if the shared engine has not answered. */
    private final @Nullable List<Other> others;

    private InstanceSurvey(AdminContext bus, @Nullable List<Other> others) {
        this.self = bus.instances().name();
        this.ownPartitions = bus.delivery().ownedPartitions();
        this.localEngines = bus.catalog().engines().stream()
                .filter(Engine::isLocal)
                .map(Engine::name)
                .collect(Collectors.toSet());
        this.now = bus.clock().instant();
        this.others = others;
    }

    /** Does not block. */
    static CompletableFuture<InstanceSurvey> take(AdminContext bus) {
        return InstanceReporter.sharedEngine(bus.engines())
                .map(engine -> bus.ask(engine, () -> read(bus.instances().roster(engine))))
                .orElseGet(() -> CompletableFuture.completedFuture(Optional.of(List.of())))
                .thenApplyAsync(others -> new InstanceSurvey(bus, others.orElse(null)), bus.workers());
    }

    BusCondition conditionOf(SubscriptionReport report) {
        SubscriptionCondition own = report.status().condition();
        List<BusCondition.Part> parts = Stream.concat(
                        Stream.of(new BusCondition.Part(self, sum(ownPartitions), own)),
                        others().map(other ->
                                partOf(other, report.subscription().key())))
                .sorted(Comparator.comparing(BusCondition.Part::instance))
                .toList();
        // A pause or a halt is saved in the engines, and this instance knows it sooner from there than from another
        // instance's report.
        SubscriptionCondition overall = isStopped(own)
                ? own
                : Stream.concat(
                                parts.stream()
                                        .filter(part -> requireNonNullElse(part.partitions(), 0) > 0)
                                        .map(BusCondition.Part::condition)
                                        .filter(condition -> !isStopped(condition)),
                                Stream.ofNullable(missingEvidence(report)))
                        .min(Comparator.comparing(SubscriptionCondition::state)
                                .thenComparingLong(InstanceSurvey::precedence))
                        .orElse(own);
        SubscriptionCondition.LastError lastError = parts.stream()
                .flatMap(part -> Stream.ofNullable(part.condition().lastError()))
                .max(Comparator.comparing(SubscriptionCondition.LastError::time))
                .orElse(null);
        return new BusCondition(
                new SubscriptionCondition(overall.state(), overall.since(), overall.reason(), lastError), parts);
    }

    /** A problem has lasted since the first instance had it, and a subscription has been delivering since the last instance has. */
    private static long precedence(SubscriptionCondition condition) {
        long since = condition.since().getEpochSecond();
        return condition.state() == SubscriptionStatus.State.DELIVERING ? -since : since;
    }

    /** Returns null if instances that report own all partitions. */
    private @Nullable SubscriptionCondition missingEvidence(SubscriptionReport report) {
        if (others == null || !report.complete()) {
            SubscriptionCondition own = report.status().condition();
            return own.state() == SubscriptionStatus.State.UNKNOWN
                    ? own
                    : unknown(now, "an engine has not answered in time");
        }
        Map<String, Integer> unowned = new HashMap<>();
        report.positions().forEach(position -> unowned.merge(position.engine(), 1, Integer::sum));
        unowned.replaceAll((engine, count) -> Math.max(0, count - ownedByReportingInstances(engine)));
        int count = sum(unowned);
        return count == 0
                ? null
                : unknown(
                        others().filter(Other::silent)
                                .map(other -> other.member().renewedAt())
                                .max(Comparator.naturalOrder())
                                .orElse(now),
                        "no instance is known to read " + count + " of its "
                                + report.positions().size() + " partitions");
    }

    /** Each instance has a log of its own for a local engine. */
    private int ownedByReportingInstances(String engine) {
        return ownPartitions.getOrDefault(engine, 0)
                + others().filter(other -> !other.silent() && !localEngines.contains(engine))
                        .mapToInt(other -> other.member().partitions().getOrDefault(engine, 0))
                        .sum();
    }

    private static BusCondition.Part partOf(Other other, String key) {
        InstanceRoster.Member member = other.member();
        if (other.silent()) {
            return new BusCondition.Part(
                    member.name(),
                    null,
                    unknown(member.renewedAt(), "the instance " + member.name() + " has stopped reporting"));
        }
        return new BusCondition.Part(
                member.name(),
                sum(member.partitions()),
                requireNonNullElseGet(
                        other.report().of(key),
                        () -> unknown(
                                member.renewedAt(),
                                "the instance " + member.name() + " does not report this subscription")));
    }

    private Stream<Other> others() {
        return others == null ? Stream.empty() : others.stream();
    }

    private static List<Other> read(InstanceRoster roster) {
        return roster.others().stream()
                .map(peer -> new Other(
                        peer.member(),
                        peer.silent(),
                        peer.silent()
                                ? InstanceReport.EMPTY
                                : InstanceReport.parse(peer.member().name(), roster.readReport(peer.member()))))
                .toList();
    }

    private static boolean isStopped(SubscriptionCondition condition) {
        return condition.state() == SubscriptionStatus.State.HALTED
                || condition.state() == SubscriptionStatus.State.PAUSED;
    }

    private static SubscriptionCondition unknown(Instant since, String reason) {
        return new SubscriptionCondition(SubscriptionStatus.State.UNKNOWN, since, reason, null);
    }

    private static int sum(Map<String, Integer> counts) {
        return counts.values().stream().mapToInt(count -> count).sum();
    }
}
