package dev.serai.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The network between the nodes of a Kafka cluster. A node advertises one address to all its peers, so a proxy there could not tell them
 * apart. The nodes therefore advertise a host name, which each node's JVM resolves to a loopback address of its own. That address has a
 * proxy for each peer's port.
 */
final class KafkaNetwork implements AutoCloseable {
    static final String HOST = "peers.test";

    private record Link(int from, int to, TcpProxy proxy) {}

    private final List<Integer> ports;
    private final List<Link> links = new ArrayList<>();
    private final Set<Integer> isolated = new HashSet<>();

    /** The nodes have the ids from 0 up to {@code nodes}. */
    KafkaNetwork(int nodes) throws IOException {
        ports = Stream.generate(ChildProcess::freePort).distinct().limit(nodes).toList();
        for (int from = 0; from < nodes; from++) {
            for (int to = 0; to < nodes; to++) {
                links.add(new Link(from, to, new TcpProxy(InetAddress.getByName(address(from)), port(to), port(to))));
            }
        }
    }

    /** Returns the port on which a node must listen for its peers. */
    int port(int node) {
        return ports.get(node);
    }

    /** Writes a node's hosts file, and returns the JVM option that names it. */
    String hostsOption(int node, Path folder) throws IOException {
        return "-Djdk.net.hosts.file=" + Files.writeString(folder.resolve("hosts"), address(node) + " " + HOST + "\n");
    }

    /** Holds back all bytes between a node and its peers. */
    void isolate(int node) {
        if (isolated.add(node)) {
            linksToConnectedPeers(node).forEach(TcpProxy::stall);
        }
    }

    void reconnect(int node) {
        isolated.remove(node);
        linksToConnectedPeers(node).forEach(TcpProxy::mend);
    }

    @Override
    public void close() throws IOException {
        for (Link link : links) {
            link.proxy().close();
        }
    }

    private Stream<TcpProxy> linksToConnectedPeers(int node) {
        return links.stream()
                .filter(link -> (link.from() == node) != (link.to() == node))
                .filter(link -> !isolated.contains(link.from() == node ? link.to() : link.from()))
                .map(Link::proxy);
    }

    private static String address(int node) {
        return "127.0.0." + (node + 2);
    }
}
