package dev.serai.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** A TCP proxy on loopback that simulates network faults. The server behind it keeps running, and so keeps its data. */
public final class TcpProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger refusedCount = new AtomicInteger();
    private volatile boolean disconnected;
    private volatile CompletableFuture<Void> stallEnded = CompletableFuture.completedFuture(null);
    private volatile int targetPort;
    private volatile Function<InetAddress, TcpProxy> routes = source -> this;

    public TcpProxy(int targetPort) throws IOException {
        this(InetAddress.getLoopbackAddress(), 0, targetPort);
    }

    /** Listens on a given loopback address and port. */
    public TcpProxy(InetAddress address, int port, int targetPort) throws IOException {
        this.listener = new ServerSocket(port, 50, address);
        this.targetPort = targetPort;
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.submit(() -> routes.apply(client.getInetAddress()).connect(client));
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Returns how many connections the proxy has refused while it was disconnected. */
    public int refused() {
        return refusedCount.get();
    }

    /** Closes all connections, and refuses new connections until {@link #mend} is called. */
    public void cut() throws IOException {
        disconnected = true;
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** Keeps connections open, but holds back their bytes until {@link #mend} is called. */
    public void stall() {
        stallEnded = new CompletableFuture<>();
    }

    /** Ends a disconnection or a stall. */
    public void mend() {
        disconnected = false;
        stallEnded.complete(null);
    }

    /** Sends new connections to another port, as when a host name starts to resolve to another server. */
    public void retarget(int port) {
        targetPort = port;
    }

    /** Lets other proxies carry new connections, by their source address, so that a fault can affect only some of a port's users. */
    public void routeBySource(Function<InetAddress, TcpProxy> carriers) {
        routes = carriers;
    }

    @Override
    public void close() throws IOException {
        cut();
        stallEnded.complete(null);
        listener.close();
        threads.shutdownNow();
    }

    private Void connect(Socket client) throws IOException {
        try (client;
                Socket server = disconnected ? null : new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
            if (server == null) {
                refusedCount.incrementAndGet();
            } else {
                threads.submit(() -> pipe(server, client));
                pipe(client, server);
            }
            return null;
        }
    }

    private Void pipe(Socket from, Socket to) throws IOException {
        sockets.add(from);
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[1 << 16];
            for (int count = 0; count >= 0; count = from.getInputStream().read(bytes)) {
                stallEnded.join();
                to.getOutputStream().write(bytes, 0, count);
            }
            return null;
        } finally {
            sockets.remove(from);
        }
    }
}
