package dev.serai.chaos;

import static org.awaitility.Awaitility.await;

import dev.serai.testing.BrokerCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/**
 * Injects a series of faults into a bus on one engine while events flow. The seed decides the faults and the events, but not their
 * timing.
 *
 * @param minEvents the minimum number of events to be acknowledged
 * @param faultKinds the kinds of fault to inject, or an empty list for all kinds
 * @param idleTimeout how long nothing may arrive before the missing events count as lost
 */
record Campaign(
        String engine,
        long seed,
        int faults,
        int minEvents,
        int eventsPerSecond,
        List<String> faultKinds,
        Duration idleTimeout) {
    private static final Duration MAX_RECOVERY_WAIT = Duration.ofSeconds(5);

    /** The outcome of a campaign. {@code errors} lists the instances that exited by themselves, and the stack traces in their logs. */
    record Result(int acknowledged, Findings findings, List<Duration> recoveries, List<String> errors) {
        boolean passed() {
            return findings.breaches().isEmpty() && errors.isEmpty();
        }

        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT,
                    "%,d acknowledged, %s%s%s",
                    acknowledged,
                    findings,
                    recoveries.isEmpty()
                            ? ""
                            : String.format(
                                    Locale.ROOT,
                                    "; slowest of %d recoveries: %.1f s",
                                    recoveries.size(),
                                    Collections.max(recoveries).toMillis() / 1000.0),
                    errors.isEmpty() ? "" : "\n  " + String.join("\n  ", errors));
        }
    }

    /** Runs the campaign. The options are passed to {@code serai run}. */
    @SuppressWarnings("try")
    Result run(Path folder, String... options) throws Exception {
        Random random = new Random(seed + engine.hashCode());
        History history = new History(Resources.EXPECTATIONS);
        List<String> errors = new ArrayList<>();
        List<Duration> recoveries = new ArrayList<>();
        try (Subscriber subscriber = new Subscriber(history, new Random(random.nextLong()));
                Cluster cluster = new Cluster(engine, folder, subscriber, options);
                ExplainChecker explainChecker = new ExplainChecker(
                        history, cluster.instances.stream().map(Instance::url).toList(), new Random(seed))) {
            Random faultRandom = new Random(random.nextLong());
            try (Producers producers = new Producers(
                    history, cluster.instances.stream().map(Instance::url).toList(), eventsPerSecond, random)) {
                Map<String, FaultInjector.Fault> nodeFaults = cluster.broker instanceof BrokerCluster broker
                        ? new NodeFaults(
                                        cluster,
                                        broker,
                                        producers,
                                        new DiscardedEvents(cluster, history),
                                        faultRandom,
                                        recoveries,
                                        errors)
                                .byKind()
                        : Map.of();
                FaultInjector faultInjector = new FaultInjector(cluster, subscriber, nodeFaults, faultRandom);
                for (int n = 1; n <= faults; n++) {
                    awaitTraffic(history, random);
                    String kind = faultInjector.next(faultKinds);
                    System.out.printf(
                            "%s %s: fault %d, %s, after %d events%n",
                            Instant.now(), engine, n, kind, history.acknowledged());
                    faultInjector.inject(kind);
                    for (Instance instance : cluster.instances) {
                        if (!instance.process().isAlive()) {
                            errors.add("an instance exited by itself during or before fault " + n);
                            instance.start();
                        }
                    }
                }
                while (history.acknowledged() < minEvents) {
                    int before = history.acknowledged();
                    await().until(() -> history.acknowledged() > before);
                }
            }
            Findings findings = checkWhenIdle(history, cluster);
            if (findings.hasMissingEvents() && cluster.broker instanceof BrokerCluster) {
                new DiscardedEvents(cluster, history).excuseReportedLosses();
                findings = history.check();
            }
            explainChecker.check(2 * faults, findings);
            cluster.instances.forEach(instance -> errors.addAll(instance.stackTraces()));
            return new Result(history.acknowledged(), findings, recoveries, errors);
        }
    }

    /** Waits a limited time for events to flow again, because a fault in an idle bus shows nothing. */
    private void awaitTraffic(History history, Random random) throws InterruptedException {
        int acknowledged = history.acknowledged();
        int arrived = history.arrived();
        long deadline = System.nanoTime() + MAX_RECOVERY_WAIT.toNanos();
        await().pollInterval(Duration.ofMillis(50))
                .until(() -> System.nanoTime() - deadline > 0
                        || (history.acknowledged() > acknowledged + eventsPerSecond / 5
                                && history.arrived() > arrived + eventsPerSecond / 5));
        Thread.sleep(random.nextInt(500));
    }

    /**
     * Checks the history once arrivals have stopped. It waits for that even when nothing is missing, because an invented event could
     * still arrive.
     */
    private Findings checkWhenIdle(History history, Cluster cluster) throws InterruptedException {
        long lastArrivalAt = System.nanoTime();
        while (true) {
            int before = history.arrived();
            Thread.sleep(2000);
            cluster.collectDeadLetters(history);
            if (history.arrived() > before) {
                lastArrivalAt = System.nanoTime();
                continue;
            }
            Findings findings = history.check();
            if (!findings.hasMissingEvents() || System.nanoTime() - lastArrivalAt > idleTimeout.toNanos()) {
                return findings;
            }
        }
    }
}
