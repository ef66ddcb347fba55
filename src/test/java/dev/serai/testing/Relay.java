package dev.serai.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A loopback port in front of a server. While it is cut the server is unreachable, and keeps what it holds. */
public final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger refused = new AtomicInteger();
    private volatile boolean cut;

    public Relay(int target) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                if (cut) {
                    refused.incrementAndGet();
                    client.close();
                } else {
                    Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                    pipe(client, server);
                    pipe(server, client);
                }
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** How many connections were turned away. */
    public int refused() {
        return refused.get();
    }

    public void cut() throws IOException {
        cut = true;
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    public void mend() {
        cut = false;
    }

    @Override
    public void close() throws IOException {
        cut();
        listener.close();
        threads.shutdownNow();
    }

    private void pipe(Socket from, Socket to) {
        sockets.add(from);
        threads.submit(() -> {
            try (from;
                    to) {
                return from.getInputStream().transferTo(to.getOutputStream());
            }
        });
    }
}
