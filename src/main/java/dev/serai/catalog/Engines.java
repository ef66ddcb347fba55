package dev.serai.catalog;

import dev.serai.resource.Defaults;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import dev.serai.resource.Resource;
import dev.serai.resource.Source;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks Engine resources. */
final class Engines {
    private Engines() {}

    static List<Engine> compile(List<Resource<EngineSpec>> resources, Addresses addresses) {
        if (resources.isEmpty()) {
            return List.of(Engine.local());
        }
        return resources.stream().map(resource -> compile(resource, addresses)).toList();
    }

    static void checkStream(EndpointUri uri, @Nullable String stream, Source source) {
        if (stream != null && !List.of(Adapters.NATS, Adapters.REDIS).contains(uri.scheme())) {
            source.error("spec.stream", "is for NATS and Redis; remove it");
        } else if (stream != null && stream.isBlank()) {
            source.error("spec.stream", "must not be empty");
        }
    }

    static void checkDefaults(Defaults defaults, Source source) {
        if (Stream.of(defaults.source(), defaults.type()).anyMatch(value -> value != null && value.isBlank())) {
            source.error("spec.defaults", "has an empty value; give it one, or remove it");
        }
    }

    private static Engine compile(Resource<EngineSpec> resource, Addresses addresses) {
        String name = resource.metadata().name();
        EngineSpec spec = resource.spec();
        Source source = resource.source();
        boolean local = spec.uri().text().equalsIgnoreCase(Engine.LOCAL);
        boolean writable = true;
        if (Adapters.knows(spec.uri())) {
            writable = addresses.isWritable(name, spec, source);
        } else if (!local) {
            source.error(
                    "spec.uri",
                    "must be local, or an address such as kafka:orders?brokers=127.0.0.1:9092, "
                            + "aws2-kinesis:orders?region=eu-west-1, nats:orders?servers=127.0.0.1:4222 or spring-redis://127.0.0.1:6379");
        }
        if (!writable && spec.types() != null && !spec.readOnly()) {
            source.error(
                    "spec.types",
                    "nothing can be published to a list or a pattern; name one place, use {type}, or remove this field");
        }
        checkFields(spec, local, source);
        return new Engine(
                name,
                spec,
                spec.types() == null ? null : Filters.types(spec.types(), source),
                writable && !spec.readOnly());
    }

    private static void checkFields(EngineSpec spec, boolean local, Source source) {
        String scheme = spec.uri().scheme();
        if (local && spec.format() != EngineSpec.Format.STRUCTURED) {
            source.error("spec.format", "a local engine stores structured events; remove this field");
        } else if (spec.format() == EngineSpec.Format.BINARY
                && List.of(Adapters.KINESIS, Adapters.REDIS).contains(scheme)) {
            source.error("spec.format", "binary needs headers, which only Kafka and NATS have; use structured");
        }
        if (!local && !scheme.equals(Adapters.REDIS) && (spec.retention() != null || spec.maxBytes() != null)) {
            source.error(
                    spec.retention() != null ? "spec.retention" : "spec.maxBytes",
                    "is for local and Redis; set this broker's own retention");
        }
        checkStream(spec.uri(), spec.stream(), source);
        checkDefaults(spec.defaults(), source);
    }
}
