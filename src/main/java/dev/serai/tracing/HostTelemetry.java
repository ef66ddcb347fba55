package dev.serai.tracing;

import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.OpenTelemetry;
import org.apache.camel.spi.Registry;
import org.jspecify.annotations.Nullable;

/** Finds the OpenTelemetry that the host has set up. It creates none, and sets no global. */
public final class HostTelemetry {
    private HostTelemetry() {}

    /** Returns the tracing of a bus, on the registry's OpenTelemetry or else on the global one. Returns null if the host has neither. */
    public static @Nullable Tracing find(Registry registry, String bus) {
        try {
            Class.forName("io.opentelemetry.api.OpenTelemetry");
        } catch (ClassNotFoundException absent) {
            return null;
        }
        return Lookup.find(registry, bus);
    }

    /** A class of its own, so that the JVM links it only if the API is on the class path. */
    private static final class Lookup {
        static @Nullable Tracing find(Registry registry, String bus) {
            OpenTelemetry telemetry = registry.findSingleByType(OpenTelemetry.class);
            if (telemetry == null && hasGlobal()) {
                telemetry = GlobalOpenTelemetry.get();
            }
            return telemetry == null ? null : new Tracing(telemetry, bus);
        }

        /** An older API cannot tell. Its {@code get()} would set a global, and so make the host's own later {@code set()} fail. */
        private static boolean hasGlobal() {
            try {
                return GlobalOpenTelemetry.isSet();
            } catch (NoSuchMethodError olderApi) {
                return false;
            }
        }
    }
}
