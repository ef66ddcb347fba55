package dev.serai.subscriber;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.HttpAddress;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.parse.SubscriptionSpecBuilder;
import dev.serai.tracing.PendingSpan;
import dev.serai.tracing.TraceSpan;
import dev.serai.tracing.Tracing;
import java.net.URI;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts and ends the spans of one subscription's attempts. Thread-safe. */
public final class AttemptTracing {
    /** A subscriber or a webhook. Spans show only its scheme, host and port, because the rest of an address may hold a secret. */
    private record Peer(
            Tracing.Operation operation,
            String scheme,
            @Nullable HttpAddress address) {
        static Peer of(Tracing.Operation operation, EndpointUri uri) {
            return new Peer(
                    operation,
                    uri.scheme(),
                    uri.isHttp() && !uri.hasType() ? HttpAddress.of(URI.create(uri.text())) : null);
        }
    }

    private final Tracing tracing;
    private final Subscription subscription;
    private final Peer subscriber;
    private final @Nullable Peer webhook;

    public AttemptTracing(Tracing tracing, Subscription subscription) {
        EndpointUri uri = subscription.subscriber().uri();
        boolean inProcess = uri.text().equalsIgnoreCase(SubscriptionSpecBuilder.HANDLER);
        SubscriberSpec mutation = subscription.webhook();
        this.tracing = tracing;
        this.subscription = subscription;
        this.subscriber = Peer.of(inProcess ? Tracing.Operation.PROCESS : Tracing.Operation.DELIVER, uri);
        this.webhook = mutation == null ? null : Peer.of(Tracing.Operation.MUTATE, mutation.uri());
    }

    /** Returns the span for a call of the subscriber. */
    public PendingSpan subscriberSpan() {
        return span(subscriber);
    }

    /** Returns the span for a call of the mutation's webhook. */
    public PendingSpan webhookSpan() {
        return span(requireNonNull(webhook));
    }

    /** Returns {@code onReply} preceded by the end of the span, or {@code onReply} itself if there is no span. */
    public static Consumer<Reply> ending(@Nullable TraceSpan span, Consumer<Reply> onReply) {
        return span == null
                ? onReply
                : reply -> {
                    end(span, reply);
                    onReply.accept(reply);
                };
    }

    private PendingSpan span(Peer peer) {
        PendingSpan span = tracing.span(peer.operation(), subscription.namespace(), subscription.name())
                .attribute("url.scheme", peer.scheme());
        HttpAddress address = peer.address();
        return address == null
                ? span
                : span.attribute("server.address", address.host()).attribute("server.port", address.port());
    }

    private static void end(TraceSpan span, Reply reply) {
        if (reply.kind() == Reply.Kind.NO_HANDLER) {
            // Nothing was tried, and the event is offered again five times a second. A span that never ends is never
            // exported.
            return;
        }
        if (reply.isAccepted() || reply.kind() == Reply.Kind.SKIPPED) {
            span.end(null);
        } else if (reply.status() == 0) {
            span.end(TraceSpan.errorType(reply.kind()));
        } else {
            span.attribute("http.response.status_code", reply.status());
            span.end(String.valueOf(reply.status()));
        }
    }
}
