package dev.serai.subscriber.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.HttpAddress;
import dev.serai.config.model.EgressPolicy;
import dev.serai.config.model.Resource;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.subscriber.EncodedEvent;
import dev.serai.subscriber.EncodedRequest;
import dev.serai.subscriber.Reply;
import dev.serai.subscriber.SecretRedactor;
import dev.serai.subscriber.Subscriber;
import java.net.URI;
import java.util.List;

/** Posts events over HTTP/1.1. The part of a request that never changes is encoded once. */
public final class HttpSubscriber implements Subscriber {
    private final SubscriberSpec.Mode mode;
    private final HttpConnectionPools.Origin origin;

    /** A copy of the origin's key, which spares each request a read of the origin from memory. */
    private final String originKey;

    /** By shard. */
    private final List<HttpConnectionPools> pools;

    private final HttpCall.Template template;

    /** By shard, so that shards sign in parallel. It is empty if requests are not signed. */
    private final List<WebhookSigner> signers;

    /** @param maxResponseBytes the limit on the body of a 2xx response, or 0 if that body is not needed */
    public HttpSubscriber(
            SubscriberSpec spec, int maxResponseBytes, EgressPolicy egressPolicy, List<HttpConnectionPools> pools) {
        HttpAddress address =
                requireNonNull(HttpAddress.of(URI.create(spec.uri().text())));
        this.mode = spec.mode();
        this.origin = new HttpConnectionPools.Origin(address, egressPolicy);
        this.originKey = origin.key;
        this.pools = pools;
        this.template = new HttpCall.Template(
                spec.uri().text(),
                fixedHead(address, spec),
                spec.timeout(),
                maxResponseBytes,
                new SecretRedactor(spec));
        this.signers = spec.signingSecret().isEmpty()
                ? List.of()
                : pools.stream()
                        .map(shard -> new WebhookSigner(spec.signingSecret(), shard.clock))
                        .toList();
    }

    @Override
    public void send(EncodedEvent encoded, Call call) {
        post(List.of(encoded), call, false);
    }

    @Override
    public void sendBatch(List<EncodedEvent> events, Call call) {
        post(events, call, true);
    }

    @Override
    public Resource resource() {
        return Resource.CONNECTION;
    }

    private void post(List<EncodedEvent> events, Call call, boolean batch) {
        HttpCall request;
        try {
            EncodedEvent first = events.get(0);
            EncodedRequest content = (batch ? EncodedRequest.batch(events) : first.http(mode)).withSpan(first.span());
            String keyHeader = batch || first.idempotencyKey() == null
                    ? ""
                    : EncodedEvent.IDEMPOTENCY_KEY + ": " + first.idempotencyKey() + "\r\n";
            request = new HttpCall(
                    template,
                    signers.isEmpty()
                            ? keyHeader
                            : keyHeader + signers.get(call.shard()).headers(events, content.body()),
                    content,
                    call::complete);
        } catch (RuntimeException | Error e) {
            call.complete(Reply.unencodable(e));
            return;
        }
        pools.get(call.shard()).send(originKey, origin, request, call.maxConnections());
    }

    private static byte[] fixedHead(HttpAddress address, SubscriberSpec spec) {
        StringBuilder head =
                new StringBuilder("POST " + address.target() + " HTTP/1.1\r\nhost: " + address.authority() + "\r\n");
        if (spec.headers().keySet().stream().noneMatch("user-agent"::equalsIgnoreCase)) {
            head.append("user-agent: Serai\r\n");
        }
        spec.headers()
                .forEach((name, value) ->
                        head.append(name).append(": ").append(value.strip()).append("\r\n"));
        return head.toString().getBytes(US_ASCII);
    }
}
