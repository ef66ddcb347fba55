package dev.serai.delivery.subscriber;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.serai.catalog.HttpAddress;
import dev.serai.resource.SubscriberSpec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.URI;
import java.time.Duration;
import java.util.function.Consumer;

/** Posts events over HTTP/1.1. The part of a request that never changes is encoded once. */
final class HttpSubscriber implements Subscriber {
    private final SubscriberSpec spec;
    private final HttpOrigin origin;
    private final Secrets secrets;
    private final byte[] start;

    HttpSubscriber(SubscriberSpec spec, HttpConnections connections) {
        HttpAddress address =
                requireNonNull(HttpAddress.of(URI.create(spec.uri().text())));
        this.spec = spec;
        this.origin = connections.origin(address);
        this.secrets = new Secrets(spec);
        StringBuilder head =
                new StringBuilder("POST " + address.target() + " HTTP/1.1\r\nhost: " + address.authority() + "\r\n");
        if (spec.headers().keySet().stream().noneMatch("user-agent"::equalsIgnoreCase)) {
            head.append("user-agent: Serai\r\n");
        }
        spec.headers()
                .forEach((name, value) ->
                        head.append(name).append(": ").append(value.strip()).append("\r\n"));
        this.start = head.toString().getBytes(US_ASCII);
    }

    @Override
    public void send(Parcel parcel, Consumer<Reply> done) {
        origin.send(new HttpCall(this, parcel.http(spec.mode()), done));
    }

    Duration timeout() {
        return spec.timeout();
    }

    Secrets secrets() {
        return secrets;
    }

    /** The request up to the given number of its body's bytes. */
    ByteBuf encode(HttpForm form, int bodyBytes, ByteBufAllocator allocator) {
        return allocator
                .ioBuffer(start.length + form.head().length + bodyBytes)
                .writeBytes(start)
                .writeBytes(form.head())
                .writeBytes(form.body().array(), form.body().offset(), bodyBytes);
    }
}
