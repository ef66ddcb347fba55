package dev.serai.config.compile;

import dev.serai.config.model.Defaults;
import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.config.model.Resource;
import dev.serai.config.model.ResourceOrigin;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles the Engine resources. */
final class EngineCompiler {
    private EngineCompiler() {}

    static List<Engine> compile(List<Resource<EngineSpec>> resources, AddressChecker addressChecker) {
        if (resources.isEmpty()) {
            return List.of(Engine.local());
        }
        return resources.stream()
                .map(resource -> compile(resource, addressChecker))
                .toList();
    }

    static void checkStream(EndpointUri uri, @Nullable String stream, ResourceOrigin origin) {
        if (stream != null
                && !List.of(BrokerAdapters.NATS, BrokerAdapters.REDIS).contains(uri.scheme())) {
            origin.error("spec.stream", "is for NATS and Redis; remove it");
        } else if (stream != null && stream.isBlank()) {
            origin.error("spec.stream", "must not be empty");
        }
    }

    static void checkDefaults(Defaults defaults, ResourceOrigin origin) {
        if (Stream.of(defaults.source(), defaults.type()).anyMatch(value -> value != null && value.isBlank())) {
            origin.error("spec.defaults", "has an empty value; give it one, or remove it");
        }
    }

    private static Engine compile(Resource<EngineSpec> resource, AddressChecker addressChecker) {
        String name = resource.metadata().name();
        EngineSpec spec = resource.spec();
        ResourceOrigin origin = resource.source();
        boolean local = spec.uri().text().equalsIgnoreCase(Engine.LOCAL);
        boolean writable = true;
        if (BrokerAdapters.supports(spec.uri())) {
            writable = addressChecker.isWritable(name, spec, origin);
        } else if (!local) {
            origin.error(
                    "spec.uri",
                    "must be local, or an address such as kafka:orders?brokers=127.0.0.1:9092, "
                            + "aws2-kinesis:orders?region=eu-west-1, nats:orders?servers=127.0.0.1:4222 or spring-redis://127.0.0.1:6379");
        }
        if (!writable && spec.types() != null && !spec.readOnly()) {
            origin.error(
                    "spec.types",
                    "nothing can be published to a list or a pattern; name one place, use {type}, or remove this field");
        }
        checkFields(spec, local, origin);
        return new Engine(
                name,
                spec,
                spec.types() == null ? null : FilterCompiler.types(spec.types(), origin),
                writable && !spec.readOnly());
    }

    private static void checkFields(EngineSpec spec, boolean local, ResourceOrigin origin) {
        String scheme = spec.uri().scheme();
        if (local && spec.format() != EngineSpec.Format.STRUCTURED) {
            origin.error("spec.format", "a local engine stores structured events; remove this field");
        } else if (spec.format() == EngineSpec.Format.BINARY
                && List.of(BrokerAdapters.KINESIS, BrokerAdapters.REDIS).contains(scheme)) {
            origin.error("spec.format", "binary needs headers, which only Kafka and NATS have; use structured");
        }
        if (!local && !scheme.equals(BrokerAdapters.REDIS) && (spec.retention() != null || spec.maxBytes() != null)) {
            origin.error(
                    spec.retention() != null ? "spec.retention" : "spec.maxBytes",
                    "is for local and Redis; set this broker's own retention");
        }
        if (spec.minReplicas() != null && !scheme.equals(BrokerAdapters.REDIS)) {
            origin.error("spec.minReplicas", "is for Redis; remove it");
        }
        if (spec.partitions() != null
                && !List.of(BrokerAdapters.NATS, BrokerAdapters.REDIS).contains(scheme)) {
            origin.error(
                    "spec.partitions",
                    local
                            ? "is for NATS and Redis; remove it"
                            : "is for NATS and Redis; set the number in this broker itself");
        }
        checkStream(spec.uri(), spec.stream(), origin);
        checkDefaults(spec.defaults(), origin);
    }
}
