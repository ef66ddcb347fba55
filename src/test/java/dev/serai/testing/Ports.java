package dev.serai.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/**
 * Hands out ports on loopback. They lie below the range that the kernel gives to outgoing connections, and each JVM has a block of its
 * own. So nothing takes the port of a server that a test has stopped and will start again.
 */
final class Ports {
    private static final int FIRST = 12_000, END = 32_000, BLOCK_SIZE = 500;

    /** Listens on the first port of this JVM's block, which tells other JVMs that the block is taken. */
    private static final ServerSocket BLOCK = claimBlock();

    private static int handedOut;

    private Ports() {}

    static synchronized int next() {
        for (int tried = 1; tried < BLOCK_SIZE; tried++) {
            try (ServerSocket socket = listen(BLOCK.getLocalPort() + 1 + handedOut++ % (BLOCK_SIZE - 1))) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                // The next port may be free.
            }
        }
        throw new IllegalStateException("no port after " + BLOCK.getLocalPort() + " is free");
    }

    private static ServerSocket claimBlock() {
        for (int port = FIRST; port < END; port += BLOCK_SIZE) {
            try {
                return listen(port);
            } catch (IOException taken) {
                // The next block may be free.
            }
        }
        throw new IllegalStateException("no block of ports is free");
    }

    private static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    }
}
