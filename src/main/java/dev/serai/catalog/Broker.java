package dev.serai.catalog;

import dev.serai.admission.HealthCheck;
import dev.serai.resource.BrokerSpec;
import dev.serai.resource.Metadata;
import org.jspecify.annotations.Nullable;

/** A checked Broker. */
public record Broker(
        Metadata metadata,
        BrokerSpec spec,
        @Nullable Sequence sequence,
        @Nullable HealthCheck healthCheck) {
    boolean selects(Metadata subscription) {
        return spec.selector() != null
                && subscription.labels().entrySet().containsAll(spec.selector().entrySet());
    }

    @Override
    public String toString() {
        return "the Broker " + metadata.name();
    }
}
