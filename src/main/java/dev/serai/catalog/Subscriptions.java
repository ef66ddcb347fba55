package dev.serai.catalog;

import dev.serai.event.Excerpt;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.Resource;
import dev.serai.resource.Scalars;
import dev.serai.resource.Source;
import dev.serai.resource.SubscriberSpec;
import dev.serai.resource.SubscriptionSpec;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Checks Subscription resources. */
final class Subscriptions {
    private static final String URI_FIELD = "spec.subscriber.uri";
    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");
    private static final Pattern HEADER_VALUE = Pattern.compile("[\\t -~]*");
    private static final Pattern OWN_HEADER = Pattern.compile(
            "(?i)host|content-length|content-type|transfer-encoding|connection|upgrade|expect|ce-.*|serai-.*");

    /** Brokers with a binding, and components that pass Camel's own headers on. Any other drops them, and the attributes with them. */
    private static final Set<String> CARRY_BINARY = Set.of(
            Adapters.KAFKA,
            Adapters.NATS,
            "serai",
            "direct",
            "seda",
            "bean",
            "class",
            "log",
            "mock",
            "kamelet",
            "stub");

    private Subscriptions() {}

    static Subscription compile(int ordinal, Resource<SubscriptionSpec> resource, Addresses addresses) {
        SubscriptionSpec spec = resource.spec();
        Source source = resource.source();
        check(spec.subscriber(), addresses, source);
        return new Subscription(
                ordinal,
                resource.metadata().namespace(),
                resource.metadata().name(),
                Filters.compile(spec, source),
                start(spec.stream(), source),
                spec.ordering(),
                spec.concurrency(),
                spec.subscriber());
    }

    private static Start start(SubscriptionSpec.StreamSpec stream, Source source) {
        if (stream.since() == null) {
            return stream.offset() == null ? Start.NEW_EVENTS : new Start.Offset(stream.offset());
        }
        if (stream.offset() != null) {
            source.error("spec.stream", "has both offset and since; remove one");
        }
        String since = stream.since().strip();
        try {
            return since.matches("\\d+[-/.:].*")
                    ? new Start.Since(Scalars.time(since))
                    : new Start.Ago(Scalars.duration(since));
        } catch (IllegalArgumentException e) {
            source.error("spec.stream.since", "must be " + e.getMessage() + ", not " + Excerpt.quote(since));
            return Start.NEW_EVENTS;
        }
    }

    private static void check(SubscriberSpec subscriber, Addresses addresses, Source source) {
        EndpointUri uri = subscriber.uri();
        addresses.subscriber(uri, URI_FIELD, source);
        if (!subscriber.headers().isEmpty()
                && List.of(Adapters.KINESIS, Adapters.REDIS).contains(uri.scheme())) {
            source.error("spec.subscriber.headers", "this broker's records have no headers; remove them");
        }
        if (uri.scheme().equals("seda")) {
            source.warning(URI_FIELD, "seda: holds events in memory, where a crash loses them; use direct:");
        }
        if (subscriber.mode() == SubscriberSpec.Mode.BINARY && !uri.isHttp() && !CARRY_BINARY.contains(uri.scheme())) {
            source.error("spec.subscriber.mode", "binary would lose the attributes on this component; use structured");
        }
        subscriber.headers().forEach((name, value) -> {
            String field = "spec.subscriber.headers." + name;
            if (!HEADER_NAME.matcher(name).matches()) {
                source.error(field, "is not a valid header name");
            } else if (OWN_HEADER.matcher(name).matches()) {
                source.error(field, "is set by Serai; remove it");
            } else if (!HEADER_VALUE.matcher(value.strip()).matches()) {
                source.error(field, "must be printable ASCII on one line");
            }
        });
    }
}
