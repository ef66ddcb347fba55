package dev.serai.catalog;

import dev.serai.resource.EngineSpec;
import dev.serai.resource.Resource;
import dev.serai.resource.Source;
import java.util.List;
import java.util.regex.Pattern;

/** Checks Engine resources. */
final class Engines {
    private static final Pattern KAFKA_TOPIC = Pattern.compile("[\\w.-]{1,170}");

    private Engines() {}

    static List<Engine> compile(List<Resource<EngineSpec>> resources, Addresses addresses) {
        if (resources.isEmpty()) {
            return List.of(Engine.local());
        }
        return resources.stream().map(resource -> compile(resource, addresses)).toList();
    }

    private static Engine compile(Resource<EngineSpec> resource, Addresses addresses) {
        EngineSpec spec = resource.spec();
        Source source = resource.source();
        if (spec.uri().text().equalsIgnoreCase(Engine.LOCAL)) {
            if (spec.format() != EngineSpec.Format.STRUCTURED) {
                source.error("spec.format", "a local engine stores structured events; remove this field");
            }
        } else if (!spec.uri().scheme().equals(Engine.KAFKA)) {
            source.error("spec.uri", "must be local, or a Kafka topic such as kafka:orders?brokers=127.0.0.1:9092");
        } else if (!KAFKA_TOPIC.matcher(spec.uri().path()).matches()) {
            source.error("spec.uri", "must name one topic, of at most 170 letters, digits, '.', '_' and '-'");
        } else {
            addresses.broker(spec.uri(), "spec.uri", source);
        }
        return new Engine(
                resource.metadata().name(), spec, spec.types() == null ? null : Filters.types(spec.types(), source));
    }
}
