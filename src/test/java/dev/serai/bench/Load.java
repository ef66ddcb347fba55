package dev.serai.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** Publishes a fixed number of events over some connections, each of which waits for its answer. */
final class Load {
    private static final String BLANK_ID = "ev-00000000";

    private static final class Publisher {
        HttpReader reader;
        int event;
    }

    private final ByteBuffer[] requests = new ByteBuffer[Orders.KEYS];
    private final int[] idEnds = new int[Orders.KEYS];
    private final int port;
    private final int events;
    private final Tally acknowledged;
    private int sent;

    Load(int port, boolean binary, int events, Tally acknowledged) {
        this.port = port;
        this.events = events;
        this.acknowledged = acknowledged;
        for (int n = 0; n < requests.length; n++) {
            String request = request(n, binary);
            idEnds[n] = request.indexOf(BLANK_ID) + BLANK_ID.length();
            requests[n] = ByteBuffer.allocateDirect(request.length()).put(request.getBytes(US_ASCII));
        }
    }

    void run(int connections) throws IOException {
        try (Selector selector = Selector.open()) {
            for (int i = 0; i < connections; i++) {
                Publisher publisher = new Publisher();
                publisher.reader = new HttpReader(
                        SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
                publisher.reader.channel.register(selector, SelectionKey.OP_READ, publisher);
                sendNext(publisher);
            }
            while (!acknowledged.isComplete()) {
                if (selector.select(key -> read((Publisher) key.attachment()), 45_000) == 0) {
                    throw new IOException("the router has stopped answering");
                }
            }
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        }
    }

    private void read(Publisher publisher) {
        try {
            boolean open = publisher.reader.read((bytes, from, to) -> {
                if (bytes[from] == '0') {
                    // The end of the empty chunked body that stock Camel answers with.
                    return;
                }
                if (bytes[from + "HTTP/1.1 ".length()] != '2') {
                    throw new IOException("the router refused an event: " + new String(bytes, from, to - from, UTF_8));
                }
                acknowledged.count(publisher.event);
                sendNext(publisher);
            });
            if (!open) {
                throw new IOException("the router closed a connection");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void sendNext(Publisher publisher) throws IOException {
        if (sent == events) {
            return;
        }
        publisher.event = sent++;
        ByteBuffer request = requests[publisher.event % requests.length].rewind();
        int at = idEnds[publisher.event % requests.length];
        for (int rest = publisher.event, digits = 0; digits < 8; rest /= 10, digits++) {
            request.put(--at, (byte) ('0' + rest % 10));
        }
        while (request.hasRemaining()) {
            publisher.reader.channel.write(request);
        }
    }

    private String request(int n, boolean binary) {
        StringBuilder head = new StringBuilder("POST /api/events/pub HTTP/1.1\r\nHost: 127.0.0.1:" + port + "\r\n");
        if (binary) {
            Orders.attributes(n, BLANK_ID).forEach((name, value) -> head.append("ce-" + name + ": " + value + "\r\n"));
        }
        String body = binary ? Orders.data(n) : Orders.structured(n, BLANK_ID);
        return head + "Content-Type: application/" + (binary ? "json" : "cloudevents+json") + "\r\nContent-Length: "
                + body.length() + "\r\n\r\n" + body;
    }
}
