package dev.serai.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * Three Apache Kafka brokers on loopback, with Kafka's default replication settings. A controller in a fourth process never fails, so that
 * it can hold an election while two brokers are down. Whatever is done to a log's leaders is also done to those of its state topics.
 */
public final class KafkaCluster extends KafkaBroker implements BrokerCluster {
    private static final int BROKERS = 3;
    private static final int CONTROLLER_ID = 0;

    /** Apart from the listeners, these settings only save memory and make the nodes notice failures sooner. */
    private static final String SETTINGS = """
            listener.security.protocol.map=CLIENTS:PLAINTEXT,PEERS:PLAINTEXT,CONTROLLER:PLAINTEXT
            offsets.topic.num.partitions=3
            transaction.state.log.num.partitions=3
            log.cleaner.dedupe.buffer.size=4194304
            num.network.threads=1
            num.io.threads=4
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=4000
            replica.lag.time.max.ms=6000
            replica.socket.timeout.ms=5000
            request.timeout.ms=5000
            transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
            """;

    private final Path folder;
    private final Uuid clusterId = Uuid.randomUuid();
    private final KafkaNetwork network;
    private final KafkaProcess controller;
    private final List<BrokerNode> nodes = new ArrayList<>();

    public KafkaCluster(Path parent) {
        folder = Servers.scratch(parent, "kafka-cluster");
        try {
            network = new KafkaNetwork(BROKERS + 1);
            controller = format(CONTROLLER_ID, """
                    process.roles=controller
                    listeners=CONTROLLER://127.0.0.1:%1$d
                    advertised.listeners=CONTROLLER://%2$s:%1$d
                    """.formatted(network.port(CONTROLLER_ID), KafkaNetwork.HOST));
            controller.start();
            for (int id = 1; id <= BROKERS; id++) {
                nodes.add(new BrokerNode(id));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start();
    }

    @Override
    public String brokers() {
        return addresses(nodes.stream());
    }

    @Override
    public String createLog(int partitions) {
        return create(new NewTopic(Servers.uniqueName("events"), partitions, (short) BROKERS)
                .configs(Map.of("min.insync.replicas", "2")));
    }

    /** Returns the brokers, in the order of their ids from 1 on. */
    @Override
    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    @Override
    public List<TcpProxy> clientProxies() {
        return nodes.stream().map(node -> node.proxy).toList();
    }

    @Override
    public Node leader(String log) {
        return patiently()
                .until(
                        () -> ask(admin -> nodes.get(partitions(admin, log, false)
                                        .get(new TopicPartition(log, 0))
                                        .leader()
                                        .id()
                                - 1)),
                        Objects::nonNull);
    }

    /** Makes a follower of each partition its preferred replica, and holds the preferred-leader election. */
    @Override
    public void failOver(String log) {
        awaitInSync(log);
        Map<TopicPartition, List<Integer>> orders = new HashMap<>();
        patiently()
                .until(() -> ask(admin -> partitions(admin, log, false)), Objects::nonNull)
                .forEach((partition, info) -> {
                    List<Integer> order = new ArrayList<>(ids(info.replicas()));
                    Collections.rotate(order, -1 - order.indexOf(info.leader().id()));
                    orders.put(partition, order);
                });
        Map<TopicPartition, Optional<NewPartitionReassignment>> reassignments = new HashMap<>();
        orders.forEach(
                (partition, order) -> reassignments.put(partition, Optional.of(new NewPartitionReassignment(order))));
        patiently()
                .until(() -> ask(admin -> {
                    join(admin.alterPartitionReassignments(reassignments).all());
                    join(admin.electLeaders(ElectionType.PREFERRED, orders.keySet())
                            .partitions());
                    Map<TopicPartition, TopicPartitionInfo> now = partitions(admin, log, false);
                    return orders.keySet().stream()
                            .allMatch(partition -> now.get(partition).leader().id()
                                    == orders.get(partition).get(0));
                }));
    }

    /** One broker misses the writes. It is then elected while the other two are frozen, and they truncate their logs when they return. */
    @Override
    public boolean electUncleanly(String log, Runnable write) {
        awaitInSync(log);
        BrokerNode behind = nodes.get((nodes.indexOf(leader(log)) + 1) % BROKERS);
        List<BrokerNode> others =
                nodes.stream().filter(node -> !node.equals(behind)).toList();
        behind.freeze();
        awaitAvailable(log);
        write.run();
        others.forEach(Node::freeze);
        behind.thaw();
        patiently()
                .until(() -> ask(admin -> {
                    Map<TopicPartition, TopicPartitionInfo> partitions = partitions(admin, log, false);
                    partitions.values().removeIf(info -> !ids(info.replicas()).contains(behind.id));
                    join(admin.electLeaders(ElectionType.UNCLEAN, partitions.keySet())
                            .partitions());
                    return partitions.values().stream()
                            .allMatch(info ->
                                    info.leader() != null && info.leader().id() == behind.id);
                }));
        others.forEach(Node::thaw);
        awaitInSync(log);
        abortHangingTransactions(log);
        return true;
    }

    /** The partitions of the group and transaction coordinators count too. A failed node must have left their in-sync replicas. */
    @Override
    public void awaitAvailable(String log) {
        awaitPartitions(
                log,
                info -> info.leader() != null
                        && info.isr().size() >= Math.min(2, info.replicas().size())
                        && ids(info.isr()).stream().noneMatch(id -> nodes.get(id - 1).failed));
    }

    @Override
    public void awaitInSync(String log) {
        awaitPartitions(
                log,
                info -> info.leader() != null
                        && info.isr().size() == info.replicas().size());
    }

    @Override
    public void start() {
        nodes.forEach(BrokerNode::launch);
        nodes.forEach(BrokerNode::awaitPort);
        patiently()
                .until(() -> ask(admin -> join(admin.describeCluster().nodes()).size() == BROKERS));
    }

    /** Kills the brokers, because the last two could hand their partitions to nobody in a controlled shutdown. */
    @Override
    public void stop() {
        nodes.forEach(Node::kill);
    }

    @Override
    public void close() {
        stop();
        controller.process().close();
        try {
            network.close();
            for (TcpProxy proxy : clientProxies()) {
                proxy.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Servers.delete(folder);
    }

    @Override
    String reachableBrokers() {
        return addresses(nodes.stream().filter(node -> !node.failed));
    }

    /**
     * Does what an operator does with {@code kafka-transactions.sh}. A leader that has a transaction's records and lacks its marker hides all
     * later records from {@code read_committed} consumers, and the coordinator never writes that marker again.
     */
    private void abortHangingTransactions(String log) {
        Map<String, AbortTransactionSpec> open = patiently().until(() -> openTransactions(log), Objects::nonNull);
        try {
            // Serai's transactions time out after ten seconds.
            patiently().atMost(Duration.ofSeconds(13)).until(() -> {
                open.keySet().retainAll(openTransactions(log).keySet());
                return open.isEmpty();
            });
        } catch (ConditionTimeoutException hanging) {
            patiently()
                    .until(() -> ask(admin -> {
                        openTransactions(log).forEach((key, transaction) -> {
                            if (open.containsKey(key)) {
                                join(admin.abortTransaction(transaction).all());
                            }
                        });
                        return true;
                    }));
        }
    }

    /** Returns the open transactions, by their partitions and first offsets. */
    private Map<String, AbortTransactionSpec> openTransactions(String log) {
        Map<String, AbortTransactionSpec> open = new HashMap<>();
        ask(admin -> join(admin.describeProducers(partitions(admin, log, false).keySet())
                        .all()))
                .forEach((partition, state) -> state.activeProducers()
                        .forEach(producer -> producer.currentTransactionStartOffset()
                                .ifPresent(offset -> open.put(
                                        partition + ":" + offset,
                                        new AbortTransactionSpec(
                                                partition,
                                                producer.producerId(),
                                                (short) producer.producerEpoch(),
                                                producer.coordinatorEpoch().orElse(0))))));
        return open;
    }

    private void awaitPartitions(String log, Predicate<TopicPartitionInfo> condition) {
        patiently()
                .until(() -> ask(
                        admin -> partitions(admin, log, true).values().stream().allMatch(condition)));
    }

    /** Uses a new client for each question, so that no connection to a failed node is kept. */
    private <T> T ask(Function<Admin, T> question) {
        Admin admin = Admin.create(Map.of(
                "bootstrap.servers", reachableBrokers(), "request.timeout.ms", 1500, "default.api.timeout.ms", 1500));
        try {
            return question.apply(admin);
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    private KafkaProcess format(int id, String settings) throws IOException {
        Path nodeFolder = Files.createDirectories(folder.resolve("node-" + id));
        return new KafkaProcess(
                nodeFolder,
                clusterId,
                SETTINGS
                        + settings
                        + "node.id=%d%ncontroller.quorum.voters=%d@%s:%d%n"
                                .formatted(id, CONTROLLER_ID, KafkaNetwork.HOST, network.port(CONTROLLER_ID)),
                Servers.classPath("kafka"),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                network.hostsOption(id, nodeFolder));
    }

    /** Describes the partitions of a log and of its state topics, and on request those of Kafka's internal topics. */
    private static Map<TopicPartition, TopicPartitionInfo> partitions(Admin admin, String log, boolean internal) {
        List<String> names = join(admin.listTopics(new ListTopicsOptions().listInternal(internal))
                        .names())
                .stream()
                .filter(name -> name.equals(log) || name.contains("." + log + ".") || name.startsWith("__"))
                .toList();
        Map<TopicPartition, TopicPartitionInfo> partitions = new HashMap<>();
        join(admin.describeTopics(names).allTopicNames())
                .forEach((name, topic) -> topic.partitions()
                        .forEach(info -> partitions.put(new TopicPartition(name, info.partition()), info)));
        return partitions;
    }

    private static List<Integer> ids(List<org.apache.kafka.common.Node> replicas) {
        return replicas.stream().map(replica -> replica.id()).toList();
    }

    private static String addresses(Stream<BrokerNode> brokers) {
        return brokers.map(node -> "127.0.0.1:" + node.proxy.port()).collect(Collectors.joining(","));
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(3))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(300))
                .ignoreExceptions();
    }

    private final class BrokerNode implements Node {
        private final int id;
        private final int port = ChildProcess.freePort();
        private final TcpProxy proxy = new TcpProxy(port);
        private final KafkaProcess kafka;
        private volatile boolean failed;

        BrokerNode(int id) throws IOException {
            this.id = id;
            this.kafka = format(id, """
                    process.roles=broker
                    listeners=CLIENTS://127.0.0.1:%1$d,PEERS://127.0.0.1:%2$d
                    advertised.listeners=CLIENTS://127.0.0.1:%3$d,PEERS://%4$s:%2$d
                    inter.broker.listener.name=PEERS
                    """.formatted(port, network.port(id), proxy.port(), KafkaNetwork.HOST));
        }

        @Override
        public void kill() {
            failed = true;
            kafka.process().close();
        }

        @Override
        public void start() {
            launch();
            awaitPort();
        }

        @Override
        public void freeze() {
            failed = true;
            kafka.process().signal("STOP");
        }

        @Override
        public void thaw() {
            kafka.process().signal("CONT");
            failed = false;
        }

        @Override
        public void isolate() {
            failed = true;
            network.isolate(id);
        }

        @Override
        public void reconnect() {
            network.reconnect(id);
            failed = false;
        }

        void launch() {
            kafka.start();
        }

        void awaitPort() {
            kafka.process().awaitPort(port);
            failed = false;
        }
    }
}
