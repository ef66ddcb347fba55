package dev.serai.catalog;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Inlet;
import dev.serai.engine.Log;
import dev.serai.engine.Outlet;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import dev.serai.resource.Reach;
import dev.serai.resource.Source;
import dev.serai.resource.SubscriptionDraft;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;

/** Checks the addresses in resources without connecting to them. */
final class Addresses {
    private static final String BUS = "serai";

    private final CamelContext context;

    Addresses(CamelContext context) {
        this.context = context;
    }

    void endpoint(EndpointUri uri, String field, Source source) {
        source.check(field, () -> uri.create(context));
    }

    /** True also for an address that is wrong, once that is reported. */
    boolean isWritable(String engine, EngineSpec spec, Source source) {
        return source.check("spec.uri", () -> {
                    try (Log log = Adapters.of(spec.uri(), context).log(BUS, engine, spec, context)) {
                        return log.isWritable();
                    }
                })
                .orElse(true);
    }

    void feed(Feed feed, Source source) {
        source.check("spec.uri", () -> {
            if (feed.kind() == Feed.Kind.LOG) {
                feed.log(BUS, context).close();
                return feed;
            }
            if (feed.spec().uri().hasType()) {
                throw new IllegalArgumentException(
                        "a feed has no types for {type} to stand for; write a pattern or a wildcard");
            }
            try (Inlet inlet = feed.inlet(feed.spec().uri(), context)) {
                return inlet.endpoint();
            }
        });
    }

    void subscriber(EndpointUri uri, String field, Source source) {
        if (uri.isHttp()) {
            http(uri, field, source);
        } else if (source.reach() != Reach.ANYWHERE) {
            source.error(field, "must be an http or https URL; other endpoints come from files alone");
        } else if (uri.scheme().equals("serai")) {
            if (Stream.of("serai:publish", SubscriptionDraft.HANDLER).noneMatch(uri.text()::equalsIgnoreCase)) {
                source.error(
                        field,
                        "the serai: endpoints that take a subscription's events are serai:publish and serai:handler, without options");
            }
        } else if (Adapters.knows(uri)) {
            source.check(field, () -> Adapters.of(uri, context).outlet(uri, context))
                    .ifPresent(Outlet::close);
        } else {
            endpoint(uri.withType("type"), field, source);
        }
    }

    private static void http(EndpointUri address, String field, Source source) {
        try {
            URI uri = new URI(address.withType("type").text());
            if (uri.getRawAuthority() != null && uri.getRawAuthority().contains("@")) {
                source.error(field, "must not hold a user or password; send an Authorization header under headers");
            } else if (HttpAddress.of(uri) == null) {
                source.error(field, "needs a host and a port from 1 to 65535, as in http://127.0.0.1:9000/hook");
            } else if (!source.reach()
                    .allows(requireNonNull(HttpAddress.of(uri)).host())) {
                source.error(field, source.reach().refusal());
            } else if (address.path().split("/", 2)[0].contains(EndpointUri.TYPE)) {
                source.error(field, "would let an event choose the host; put {type} in the path or the query");
            }
        } catch (URISyntaxException e) {
            source.error(field, "is not a valid URL: " + e.getReason() + " at character " + (e.getIndex() + 1));
        }
    }
}
