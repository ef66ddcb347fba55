package dev.serai.engine.nats;

import io.nats.client.Connection;
import io.nats.client.Options;
import io.nats.client.ServerPool;
import io.nats.client.impl.NatsServerPool;
import io.nats.client.support.NatsUri;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What successive connections have learnt of a cluster's servers. Its {@link NatsConnection} guards it. */
final class ClusterServers {
    /** The addresses that servers have advertised, ending with the latest. A server that is cut off advertises only its own. */
    private final Set<String> advertised = new LinkedHashSet<>();

    /** The addresses that were tried, ending with the latest. */
    private final List<NatsUri> tried = new ArrayList<>();

    private List<String> lastAdvertised = List.of();

    /** The most addresses that a server has advertised at once. */
    private int fullCount;

    /** Returns how many addresses the server advertises: its own, and those of the servers to which it has a route. */
    static int reachableCount(Connection connection) {
        return connection.getServerInfo().getConnectURLs().size();
    }

    void learnFrom(Connection connection) {
        List<String> addresses = connection.getServerInfo().getConnectURLs();
        if (!addresses.equals(lastAdvertised)) {
            lastAdvertised = addresses;
            fullCount = Math.max(fullCount, addresses.size());
            addresses.forEach(advertised::remove);
            advertised.addAll(addresses);
            List.copyOf(advertised)
                    .subList(0, Math.max(0, advertised.size() - fullCount))
                    .forEach(advertised::remove);
        }
    }

    Set<String> advertised() {
        return advertised;
    }

    /** Returns whether the server has lost its routes to most of the cluster. On core NATS, nothing else shows that it is cut off. */
    boolean isInMinority(Connection connection) {
        return 2 * reachableCount(connection) < fullCount;
    }

    /** Takes the servers that this one reaches for the whole cluster, as after the cluster has shrunk. */
    void acceptAsComplete(Connection connection) {
        fullCount = reachableCount(connection);
    }

    /** Returns the pool for one connection attempt. It starts with the addresses that have gone untried for longest. */
    ServerPool newPool() {
        return new NatsServerPool() {
            @Override
            public void initialize(Options settings) {
                super.initialize(settings);
                tried.retainAll(entryList.stream().map(entry -> entry.nuri).toList());
                entryList.sort(Comparator.comparingInt(entry -> tried.indexOf(entry.nuri)));
            }

            @Override
            public @Nullable NatsUri nextServer() {
                NatsUri next = super.nextServer();
                if (next != null) {
                    tried.remove(next);
                    tried.add(next);
                }
                return next;
            }
        };
    }
}
