package dev.serai.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The network between Redis servers. Clients and peers connect to the same announced ports, so each server connects from a loopback
 * address of its own, by which the proxies tell them apart. Thread-safe.
 */
final class RedisNetwork implements AutoCloseable {
    private record Link(String source, String target, int port) {}

    private final List<TcpProxy> entrances = new ArrayList<>();
    private final Map<Link, TcpProxy> links = new HashMap<>();
    private final Set<String> isolated = new HashSet<>();

    /**
     * Returns the proxy whose port a server announces in place of {@code port}. The proxy's own faults affect only clients.
     *
     * @param address the server's source address
     */
    synchronized TcpProxy expose(String address, int port) {
        TcpProxy entrance = proxyTo(port);
        entrance.routeBySource(source -> source.equals(InetAddress.getLoopbackAddress())
                ? entrance
                : carrierOf(new Link(source.getHostAddress(), address, port)));
        entrances.add(entrance);
        return entrance;
    }

    /** Lets nothing pass between a server and its peers, and closes no connection. */
    synchronized void isolate(String address) {
        List<Link> open =
                links.keySet().stream().filter(link -> !isBroken(link)).toList();
        isolated.add(address);
        open.stream().filter(this::isBroken).map(links::get).forEach(TcpProxy::stall);
    }

    /** Closes the connections first, so that nothing arrives which was sent during the partition. */
    synchronized void reconnect(String address) {
        List<Link> broken = links.keySet().stream().filter(this::isBroken).toList();
        isolated.remove(address);
        broken.stream().filter(link -> !isBroken(link)).map(links::remove).forEach(RedisNetwork::close);
    }

    @Override
    public synchronized void close() {
        entrances.forEach(RedisNetwork::close);
        links.values().forEach(RedisNetwork::close);
    }

    private boolean isBroken(Link link) {
        return isolated.contains(link.source()) || isolated.contains(link.target());
    }

    private synchronized TcpProxy carrierOf(Link link) {
        return links.computeIfAbsent(link, unused -> {
            TcpProxy carrier = proxyTo(link.port());
            if (isBroken(link)) {
                carrier.stall();
            }
            return carrier;
        });
    }

    private static TcpProxy proxyTo(int port) {
        try {
            return new TcpProxy(port);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void close(TcpProxy proxy) {
        try {
            proxy.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
