package dev.serai.subscriber.http;

import dev.serai.concurrent.NettyLoop;
import dev.serai.config.compile.HttpAddress;
import dev.serai.config.model.EgressPolicy;
import io.netty.channel.Channel;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The connection pools of the HTTP subscribers on one loop. Requests are flushed in bursts, and at the latest when the
 * loop's current task ends, because waking the peer for each request costs more than building the request.
 */
public final class HttpConnectionPools {
    /** A scheme, host and port, with the policy for connecting to it. Subscribers with equal origins share their connections. */
    static final class Origin {
        final HttpAddress address;
        final HostResolver.Host host;
        final String key;

        Origin(HttpAddress address, EgressPolicy egressPolicy) {
            this.address = address;
            this.host = new HostResolver.Host(address.host(), address.secure(), egressPolicy);
            // Interning lets the look-up for each request compare references.
            this.key = (egressPolicy + " " + address.secure() + address.authority()).intern();
        }
    }

    /** Half the default concurrency, so that a subscriber works on one burst while the next is built. */
    private static final int MAX_UNFLUSHED = 8;

    final NettyLoop loop;
    final HostResolver resolver;
    final Clock clock;
    final WriteBudget writes;
    final ResponseBudget responses;

    private final Map<String, HttpConnectionPool> pools = new HashMap<>();
    private final Deque<Channel> unflushed = new ArrayDeque<>();
    private final Runnable flush = this::flush;

    private long timesIdle;

    private int connections;
    private int maxConnections = Integer.MAX_VALUE;

    /** @param shards the number of shards, among which the memory for requests and responses is divided */
    public HttpConnectionPools(NettyLoop loop, int shards, HostResolver resolver, Clock clock) {
        this.loop = loop;
        this.resolver = resolver;
        this.clock = clock;
        this.writes = new WriteBudget(shards);
        this.responses = new ResponseBudget(shards);
    }

    /** Sends a request. The caller keeps the requests in flight within {@code limit}, and this class closes idle connections to stay within it. */
    void send(String originKey, Origin origin, HttpCall call, int limit) {
        maxConnections = limit;
        HttpConnectionPool pool = pools.get(originKey);
        HttpConnection connection = pool == null ? null : pool.idle.pollLast();
        if (connection == null) {
            connection = open(origin);
        }
        closeExcess();
        connection.send(call);
    }

    /** Returns a new connection, which has no socket until it gets a request. */
    HttpConnection open(Origin origin) {
        HttpConnectionPool pool = pools.computeIfAbsent(origin.key, unused -> new HttpConnectionPool(origin));
        pool.size++;
        connections++;
        return new HttpConnection(this, pool);
    }

    void onIdle(HttpConnection connection) {
        connection.pool.idle.addLast(connection);
        connection.idleSince = ++timesIdle;
        closeExcess();
    }

    void onClosed(HttpConnection connection) {
        HttpConnectionPool pool = connection.pool;
        pool.idle.remove(connection);
        connections--;
        if (--pool.size == 0) {
            pools.remove(pool.origin.key);
        }
    }

    /** Returns the number of origins that have a pool. */
    int size() {
        return pools.size();
    }

    void flushSoon(Channel channel) {
        if (unflushed.isEmpty()) {
            loop.execute(flush);
        }
        unflushed.add(channel);
        if (unflushed.size() >= MAX_UNFLUSHED) {
            flush();
        }
    }

    private void closeExcess() {
        while (connections > maxConnections) {
            Optional<HttpConnection> leastRecentlyUsed = pools.values().stream()
                    .map(pool -> pool.idle.peekFirst())
                    .filter(Objects::nonNull)
                    .min(Comparator.comparingLong(connection -> connection.idleSince));
            if (leastRecentlyUsed.isEmpty()) {
                return;
            }
            leastRecentlyUsed.get().close();
        }
    }

    private void flush() {
        while (!unflushed.isEmpty()) {
            unflushed.remove().flush();
        }
    }
}
