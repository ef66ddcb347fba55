package dev.serai.catalog;

import dev.serai.filter.Filter;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import org.jspecify.annotations.Nullable;

/** A checked engine. {@code types} is null where it takes the events that no other engine names. */
public record Engine(String name, EngineSpec spec, @Nullable Filter types) {
    public static final String LOCAL = "local";
    public static final String KAFKA = "kafka";

    /** The engine of a bus that declares none. */
    static Engine local() {
        return new Engine(
                LOCAL, new EngineSpec(new EndpointUri(LOCAL), null, EngineSpec.Format.STRUCTURED, false), null);
    }
}
