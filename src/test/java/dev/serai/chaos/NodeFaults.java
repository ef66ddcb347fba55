package dev.serai.chaos;

import dev.serai.testing.BrokerCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/** The faults of a replicated broker. Each begins on a healthy cluster, so that only one node has failed at a time. */
final class NodeFaults {
    /** The longest time from the broker's own recovery until events are delivered again. */
    static final Duration MAX_RECOVERY = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final BrokerCluster broker;
    private final Producers producers;
    private final DiscardedEvents discarded;
    private final Random random;
    private final List<Duration> recoveries;
    private final List<String> errors;

    /** The faults add what they observe to {@code recoveries} and {@code errors}. */
    NodeFaults(
            Cluster cluster,
            BrokerCluster broker,
            Producers producers,
            DiscardedEvents discarded,
            Random random,
            List<Duration> recoveries,
            List<String> errors) {
        this.recoveries = recoveries;
        this.errors = errors;
        this.cluster = cluster;
        this.broker = broker;
        this.producers = producers;
        this.discarded = discarded;
        this.random = random;
    }

    Map<String, FaultInjector.Fault> byKind() {
        return Map.of(
                "node-kill", () -> failNode("killed", BrokerCluster.Node::kill, BrokerCluster.Node::start),
                "node-freeze", () -> failNode("frozen", BrokerCluster.Node::freeze, BrokerCluster.Node::thaw),
                "node-isolate", () -> failNode("isolated", BrokerCluster.Node::isolate, BrokerCluster.Node::reconnect),
                "failover", this::failOver,
                "unclean-election", this::electUncleanly);
    }

    /** Keeps a node down until both instances deliver again. Two times in three it is the leader. */
    private void failNode(String how, Consumer<BrokerCluster.Node> fail, Consumer<BrokerCluster.Node> restore) {
        awaitHealthy();
        List<BrokerCluster.Node> nodes = broker.nodes();
        BrokerCluster.Node other = nodes.get(random.nextInt(nodes.size()));
        BrokerCluster.Node node = random.nextInt(3) == 0 ? other : broker.leader(cluster.log);
        fail.accept(node);
        measureRecovery("node " + nodes.indexOf(node) + " was " + how);
        restore.accept(node);
        broker.awaitInSync(cluster.log);
    }

    private void failOver() {
        awaitHealthy();
        broker.failOver(cluster.log);
        measureRecovery("a planned failover");
        broker.awaitInSync(cluster.log);
    }

    private void electUncleanly() {
        awaitHealthy();
        DiscardedEvents.Election election = discarded.beginElection();
        if (broker.electUncleanly(cluster.log, () -> producers.awaitAcknowledgements(Duration.ofSeconds(5)))) {
            awaitHealthy();
            errors.addAll(election.end());
        } else {
            failOver();
        }
    }

    private void measureRecovery(String cause) {
        broker.awaitAvailable(cluster.log);
        long start = System.nanoTime();
        boolean recovered = producers.probe(MAX_RECOVERY.multipliedBy(3));
        Duration recovery = Duration.ofNanos(System.nanoTime() - start);
        recoveries.add(recovery);
        System.out.printf(
                "  %s: %s after %.1f s%n",
                cause, recovered ? "delivering" : "not delivering", recovery.toMillis() / 1000.0);
        if (recovery.compareTo(MAX_RECOVERY) > 0) {
            errors.add("after " + cause + ", delivery had not resumed " + MAX_RECOVERY.toSeconds()
                    + " s after the broker's recovery");
        }
    }

    private void awaitHealthy() {
        broker.awaitInSync(cluster.log);
        if (!producers.probe(Duration.ofMinutes(2))) {
            throw new IllegalStateException("the bus delivers nothing, although the broker is healthy");
        }
    }
}
