package dev.serai.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EngineSpec;
import io.nats.client.api.ClusterInfo;
import io.nats.client.api.StreamInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * Three NATS servers with JetStream on loopback. Each server dials its route to the next one through a proxy, and advertises another
 * proxy to clients.
 */
public final class NatsCluster extends NatsBroker implements BrokerCluster {
    private static final int SIZE = 3;
    private static final String NAME_PREFIX = "node-";
    private static final Duration MAX_WAIT = Duration.ofMinutes(3);

    private final class NatsNode implements Node {
        final int index;
        final NatsServer server;
        volatile boolean healthy = true;

        NatsNode(int index, NatsServer server) {
            this.index = index;
            this.server = server;
        }

        @Override
        public void kill() {
            healthy = false;
            server.stop();
        }

        @Override
        public void start() {
            server.start();
            healthy = true;
        }

        @Override
        public void freeze() {
            healthy = false;
            server.signal("STOP");
        }

        @Override
        public void thaw() {
            server.signal("CONT");
            healthy = true;
        }

        @Override
        public void isolate() {
            healthy = false;
            routes().forEach(TcpProxy::stall);
        }

        @Override
        public void reconnect() {
            routes().forEach(TcpProxy::mend);
            healthy = true;
        }

        @Override
        public String toString() {
            return NAME_PREFIX + index;
        }

        private List<TcpProxy> routes() {
            return List.of(routeProxies.get(index), routeProxies.get((index + 1) % SIZE));
        }
    }

    private final List<NatsNode> nodes = new ArrayList<>();
    private final List<TcpProxy> clientProxies = new ArrayList<>();

    /** Each proxy leads to the route port of the node with the same index. */
    private final List<TcpProxy> routeProxies = new ArrayList<>();

    /** The servers advertise this address to each other. It never listens, so that no discovered route bypasses the proxies. */
    private final Socket advertisedRoute = new Socket();

    private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();

    public NatsCluster(Path parent) throws IOException {
        List<Integer> routePorts =
                Stream.generate(ChildProcess::freePort).limit(SIZE).toList();
        for (int port : routePorts) {
            routeProxies.add(new TcpProxy(port));
        }
        advertisedRoute.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        for (int index = 0; index < SIZE; index++) {
            int port = ChildProcess.freePort();
            clientProxies.add(new TcpProxy(port));
            Path settings =
                    Files.writeString(Servers.scratch(parent, "nats-settings").resolve("server.conf"), """
                    server_name: %s
                    client_advertise: "127.0.0.1:%d"
                    cluster {
                      name: serai
                      listen: "127.0.0.1:%d"
                      advertise: "127.0.0.1:%d"
                      routes: ["nats://127.0.0.1:%d"]
                    }
                    """.formatted(
                                    NAME_PREFIX + index,
                                    clientProxies.get(index).port(),
                                    routePorts.get(index),
                                    advertisedRoute.getLocalPort(),
                                    routeProxies.get((index + 1) % SIZE).port()));
            nodes.add(new NatsNode(index, new NatsServer(parent, port, "-js", "-c", settings.toString())));
        }
        // A stream of three replicas can be placed only once the meta leader knows every server.
        String probe = createLog(1);
        call(client -> client.jetStreamManagement().deleteStream(probe));
    }

    /** Creates a stream with three replicas. For a log of several partitions it creates nothing, because Serai creates those streams. */
    @Override
    public String createLog(int partitions) {
        String name = Servers.uniqueName("events");
        if (partitions > 1) {
            partitionCounts.put(name, partitions);
        } else {
            eventually(client -> impatientManagement(client)
                    .addStream(streamSettings(name).replicas(SIZE).build()));
        }
        return name;
    }

    @Override
    public EngineSpec engine(String log) {
        return partitionCounts.containsKey(log)
                ? super.engine(log).withPartitions(partitionCounts.get(log))
                : super.engine(log);
    }

    @Override
    public String spec(String log) {
        return super.spec(log) + (partitionCounts.containsKey(log) ? ", partitions: " + partitionCounts.get(log) : "");
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    @Override
    public List<TcpProxy> clientProxies() {
        return clientProxies;
    }

    @Override
    public Node leader(String log) {
        String leader =
                awaitStream(log, this::hasHealthyLeader).getClusterInfo().getLeader();
        return nodes.get(Integer.parseInt(leader.substring(NAME_PREFIX.length())));
    }

    @Override
    public void failOver(String log) {
        Node before = leader(log);
        eventually(client -> {
            client.request("$JS.API.STREAM.LEADER.STEPDOWN." + log, null, Duration.ofSeconds(2));
            assertThat(leader(log)).isNotSameAs(before);
        });
    }

    /** Stops a node gracefully. Unlike after a kill, the other nodes know at once that it is down. */
    public void shutDown(Node node) {
        NatsNode stopping = (NatsNode) node;
        stopping.healthy = false;
        stopping.server.shutDown();
    }

    /** Closes the routes of an isolated node, which the servers themselves do only after minutes. */
    public void closeRoutes(Node node) throws IOException {
        for (TcpProxy route : ((NatsNode) node).routes()) {
            route.cut();
        }
    }

    /** Raft elects only a replica that has every confirmed message. */
    @Override
    public boolean electUncleanly(String log, Runnable write) {
        return false;
    }

    @Override
    public void awaitAvailable(String log) {
        streamsOf(log).forEach(stream -> awaitStream(stream, this::hasHealthyLeader));
    }

    @Override
    public void awaitInSync(String log) {
        streamsOf(log)
                .forEach(stream -> awaitStream(
                        stream,
                        group -> hasHealthyLeader(group)
                                && group.getReplicas().size() == SIZE - 1
                                && group.getReplicas().stream()
                                        .allMatch(replica -> replica.isCurrent()
                                                && replica.getActive().toSeconds() < 2)));
    }

    @Override
    public void stop() {
        nodes.stream().filter(node -> node.server.isRunning()).forEach(Node::kill);
    }

    @Override
    public void start() {
        nodes.stream().filter(node -> !node.server.isRunning()).forEach(Node::start);
    }

    @Override
    public void close() {
        nodes.forEach(node -> node.server.close());
        try {
            advertisedRoute.close();
            for (TcpProxy proxy :
                    Stream.concat(clientProxies.stream(), routeProxies.stream()).toList()) {
                proxy.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    String servers() {
        return clientProxies.stream().map(proxy -> "127.0.0.1:" + proxy.port()).collect(Collectors.joining(","));
    }

    @Override
    int healthyPort() {
        return nodes.stream()
                .filter(node -> node.healthy)
                .findFirst()
                .orElseThrow()
                .server
                .port();
    }

    private boolean hasHealthyLeader(ClusterInfo group) {
        return nodes.stream().anyMatch(node -> node.healthy && node.toString().equals(group.getLeader()));
    }

    /** Returns the streams of the log's partitions and of its bucket. Only the meta leader lists streams, so this waits for one. */
    private List<String> streamsOf(String log) {
        List<String> names = new ArrayList<>();
        eventually(client -> names.addAll(impatientManagement(client).getStreamNames()));
        return names.stream().filter(name -> name.contains(log)).distinct().toList();
    }

    private StreamInfo awaitStream(String stream, Predicate<ClusterInfo> condition) {
        AtomicReference<StreamInfo> info = new AtomicReference<>();
        eventually(client -> {
            info.set(impatientManagement(client).getStreamInfo(stream));
            assertThat(info.get().getClusterInfo()).as(stream).matches(condition);
        });
        return info.get();
    }

    private void eventually(Work check) {
        call(client -> await().atMost(MAX_WAIT)
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .untilAsserted(() -> check.run(client)));
    }
}
