package dev.serai.delivery.subscriber;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.serai.catalog.HttpAddress;
import dev.serai.event.Binding;
import dev.serai.event.Header;
import dev.serai.event.Slice;
import dev.serai.resource.SubscriberSpec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.URI;
import java.time.Duration;
import java.util.function.Consumer;

/** Posts events over HTTP/1.1. The part of a request that never changes is encoded once. */
final class HttpSubscriber implements Subscriber {
    private static final short COLON_SPACE = (':' << 8) | ' ';
    private static final short LINE_END = ('\r' << 8) | '\n';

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
        this.start = head.append("content-length: ").toString().getBytes(US_ASCII);
    }

    @Override
    public void send(Parcel parcel, Consumer<Reply> done) {
        origin.send(new HttpCall(this, parcel.content(spec.mode(), Binding.HTTP), done));
    }

    Duration timeout() {
        return spec.timeout();
    }

    Secrets secrets() {
        return secrets;
    }

    /** Header names and values are safe as they stand: the binding and the catalog have seen to that. */
    ByteBuf encode(Parcel.Content content, ByteBufAllocator allocator) {
        Slice body = requireNonNull(content.body());
        ByteBuf request =
                allocator.ioBuffer(start.length + 64 * content.headers().size() + 16 + body.length());
        request.writeBytes(start).writeCharSequence(Integer.toString(body.length()), US_ASCII);
        for (Header header : content.headers()) {
            request.writeShort(LINE_END).writeCharSequence(header.name(), US_ASCII);
            request.writeShort(COLON_SPACE).writeBytes(requireNonNull(header.value()));
        }
        return request.writeShort(LINE_END).writeShort(LINE_END).writeBytes(body.array(), body.offset(), body.length());
    }
}
