package dev.serai.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.testing.Events;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.stream.IntStream;

/** Publishes a fixed number of events over some connections, each of which waits for its answer. */
final class Load {
    private static final class Publisher {
        HttpReader reader;
        int event;
    }

    private final ByteBuffer[] requests;
    private final int[] idEnds = new int[Orders.KEYS];
    private final int port;
    private final int batch;
    private final int events;
    private final Tally acknowledged;
    private int sent;

    /** A request has {@code batch} events, which must divide both the events and their keys. */
    Load(int port, boolean binary, int batch, int events, Tally acknowledged) {
        this.port = port;
        this.batch = batch;
        this.events = events;
        this.acknowledged = acknowledged;
        requests = new ByteBuffer[Orders.KEYS / batch];
        for (int n = 0; n < Orders.KEYS; n += batch) {
            String request = request(n, binary);
            for (int i = 0, end = 0; i < batch; i++) {
                end = request.indexOf(Orders.BLANK_ID, end) + Orders.BLANK_ID.length();
                idEnds[n + i] = end;
            }
            requests[n / batch] = ByteBuffer.allocateDirect(request.length()).put(request.getBytes(US_ASCII));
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
                for (int i = 0; i < batch; i++) {
                    acknowledged.count(publisher.event + i);
                }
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
        publisher.event = sent;
        ByteBuffer request = requests[sent % Orders.KEYS / batch].rewind();
        for (int i = 0; i < batch; i++, sent++) {
            Orders.writeId(request, idEnds[sent % Orders.KEYS], sent);
        }
        while (request.hasRemaining()) {
            publisher.reader.channel.write(request);
        }
    }

    private String request(int n, boolean binary) {
        StringBuilder head = new StringBuilder("POST /api/events/pub" + (batch > 1 ? "?atomic=false" : "")
                + " HTTP/1.1\r\nHost: 127.0.0.1:" + port + "\r\n");
        if (binary) {
            Orders.attributes(n, Orders.BLANK_ID)
                    .forEach((name, value) -> head.append("ce-" + name + ": " + value + "\r\n"));
        }
        String body = binary
                ? Orders.data(n)
                : batch == 1
                        ? Orders.structured(n, Orders.BLANK_ID)
                        : Events.batch(IntStream.range(n, n + batch)
                                .mapToObj(i -> Orders.structured(i, Orders.BLANK_ID))
                                .toArray(String[]::new));
        return head + "Content-Type: application/"
                + (binary ? "json" : batch == 1 ? "cloudevents+json" : "cloudevents-batch+json")
                + "\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
    }
}
