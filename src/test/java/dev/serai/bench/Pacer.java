package dev.serai.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** Publishes events over HTTP at a fixed rate, and waits for no answer. */
final class Pacer implements AutoCloseable {
    private static final int CONNECTIONS = 64;

    private final List<HttpReader> connections = new ArrayList<>();
    private final Load requests;

    Pacer(int port) throws IOException {
        requests = new Load(port, Load.Style.BINARY, 0, null);
        for (int n = 0; n < CONNECTIONS; n++) {
            connections.add(
                    new HttpReader(SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))));
        }
    }

    /** Calls {@code send} for each number when that is due. */
    static void pace(int from, int to, int perSecond, IntConsumer send) {
        long began = System.nanoTime();
        for (int n = from; n < to; n++) {
            LockSupport.parkNanos(began + (n - from) * 1_000_000_000L / perSecond - System.nanoTime());
            send.accept(n);
        }
    }

    /** Each key has one connection, which keeps its events in order. */
    void send(int n) {
        HttpReader connection = connections.get(n % Orders.KEYS % CONNECTIONS);
        try {
            requests.write(connection, n);
            connection.read(Load::isAcknowledgement);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        for (HttpReader connection : connections) {
            connection.channel.close();
        }
    }
}
