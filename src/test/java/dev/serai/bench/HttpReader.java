package dev.serai.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** Cuts one connection's bytes into HTTP messages, with as little work as can be: it shares its cores with the router. */
final class HttpReader {
    @FunctionalInterface
    interface Handler {
        void message(byte[] bytes, int from, int to) throws IOException;
    }

    private static final byte[] LENGTH = "content-length:".getBytes(US_ASCII);

    final SocketChannel channel;
    private ByteBuffer buffer = ByteBuffer.allocate(2048);

    HttpReader(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.configureBlocking(false);
        channel.socket().setTcpNoDelay(true);
    }

    /** False once the peer has closed. */
    boolean read(Handler handler) throws IOException {
        if (!buffer.hasRemaining()) {
            buffer = ByteBuffer.allocate(buffer.capacity() * 2).put(buffer.flip());
        }
        if (channel.read(buffer) < 0) {
            return false;
        }
        int start = 0;
        for (int end = end(start); end > 0; end = end(start)) {
            handler.message(buffer.array(), start, end);
            start = end;
        }
        buffer.flip().position(start);
        buffer.compact();
        return true;
    }

    /** Where the message that starts here ends, or -1 if it has not all arrived. */
    private int end(int start) {
        byte[] bytes = buffer.array();
        int filled = buffer.position();
        int body = 0;
        for (int i = start; i + 2 < filled; i++) {
            if (bytes[i] != '\n') {
                continue;
            }
            if (bytes[i + 1] == '\r') {
                return i + 3 + body <= filled ? i + 3 + body : -1;
            }
            if (isLength(bytes, i + 1, filled)) {
                body = Orders.number(bytes, i + 2 + LENGTH.length, filled);
            }
        }
        return -1;
    }

    private static boolean isLength(byte[] bytes, int from, int to) {
        int matched = 0;
        while (matched < LENGTH.length && from + matched < to && (bytes[from + matched] | 0x20) == LENGTH[matched]) {
            matched++;
        }
        return matched == LENGTH.length;
    }
}
