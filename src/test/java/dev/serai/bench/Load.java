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
    enum Style {
        BINARY(64, 1),
        STRUCTURED(64, 1),
        DISPATCH(64, 1),
        /** Not atomic. */
        BATCH(8, 100);

        final int connections;

        /** The events in a request, which must divide both the events and their keys. */
        final int events;

        Style(int connections, int events) {
            this.connections = connections;
            this.events = events;
        }
    }

    private static final class Publisher {
        HttpReader reader;
        int event;
    }

    private final ByteBuffer[] requests;
    private final int[] idEnds = new int[Orders.KEYS];
    private final int port;
    private final Style style;
    private final int batch;
    private final int events;
    private final Tally acknowledged;
    private int sent;

    Load(int port, Style style, int events, Tally acknowledged) {
        this.port = port;
        this.style = style;
        this.batch = style.events;
        this.events = events;
        this.acknowledged = acknowledged;
        requests = new ByteBuffer[Orders.KEYS / batch];
        for (int n = 0; n < Orders.KEYS; n += batch) {
            String request = request(n);
            for (int i = 0, end = 0; i < batch; i++) {
                end = request.indexOf(Orders.BLANK_ID, end) + Orders.BLANK_ID.length();
                idEnds[n + i] = end;
            }
            requests[n / batch] = ByteBuffer.allocateDirect(request.length()).put(request.getBytes(US_ASCII));
        }
    }

    void run() throws IOException {
        try (Selector selector = Selector.open()) {
            for (int i = 0; i < style.connections; i++) {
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
                if (!isAcknowledgement(bytes, from, to)) {
                    return;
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

    /** Throws for a refusal. What is neither is the end of the empty chunked body that stock Camel answers with. */
    static boolean isAcknowledgement(byte[] bytes, int from, int to) throws IOException {
        if (bytes[from] != '0' && bytes[from + "HTTP/1.1 ".length()] != '2') {
            throw new IOException("the router refused an event: " + new String(bytes, from, to - from, UTF_8));
        }
        return bytes[from] != '0';
    }

    /** Sends the request that begins with that event. */
    void write(HttpReader connection, int first) throws IOException {
        ByteBuffer request = requests[first % Orders.KEYS / batch].rewind();
        for (int n = first; n < first + batch; n++) {
            Orders.writeId(request, idEnds[n % Orders.KEYS], n);
        }
        while (request.hasRemaining()) {
            connection.channel.write(request);
        }
    }

    private void sendNext(Publisher publisher) throws IOException {
        if (sent < events) {
            publisher.event = sent;
            write(publisher.reader, sent);
            sent += batch;
        }
    }

    private String request(int n) {
        String path = style == Style.DISPATCH ? "dispatch" : style == Style.BATCH ? "pub?atomic=false" : "pub";
        StringBuilder head =
                new StringBuilder("POST /api/events/" + path + " HTTP/1.1\r\nHost: 127.0.0.1:" + port + "\r\n");
        if (style == Style.BINARY) {
            Orders.attributes(n, Orders.BLANK_ID)
                    .forEach((name, value) -> head.append("ce-" + name + ": " + value + "\r\n"));
        }
        String body = switch (style) {
            case BINARY -> Orders.data(n);
            case STRUCTURED -> Orders.structured(n, Orders.BLANK_ID);
            case DISPATCH ->
                "{\"topic\":\"t\",\"idempotencyKey\":\"" + Orders.BLANK_ID + "\",\"payload\":" + Orders.data(n) + "}";
            case BATCH ->
                Events.batch(IntStream.range(n, n + batch)
                        .mapToObj(i -> Orders.structured(i, Orders.BLANK_ID))
                        .toArray(String[]::new));
        };
        String type = style == Style.STRUCTURED
                ? "cloudevents+json"
                : style == Style.BATCH ? "cloudevents-batch+json" : "json";
        return head + "Content-Type: application/" + type + "\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
    }
}
