package dev.serai.launcher;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.runtime.Setting;
import java.util.Locale;
import java.util.stream.Stream;

/** The settings that apply to the launcher's whole process. They are read before Camel, SLF4J or OpenTelemetry has loaded. */
public final class ProcessSettings {
    private ProcessSettings() {}

    /** Returns the value of {@code serai.log.format}. As for every setting, the environment overrides a system property. */
    static String logFormat() {
        String name = Setting.LOG_FORMAT.toString();
        String value = (environment(name).isBlank() ? System.getProperty(name, "") : environment(name)).strip();
        return value.isEmpty() ? requireNonNull(Setting.LOG_FORMAT.defaultValue()) : value;
    }

    public static boolean logsJson() {
        return logFormat().equalsIgnoreCase("json");
    }

    /** Returns whether the standard variables ask for spans to be exported. */
    public static boolean exportsSpans() {
        return Stream.of("otel.exporter.otlp.endpoint", "otel.exporter.otlp.traces.endpoint", "otel.traces.exporter")
                        .anyMatch(name -> !otel(name).isEmpty())
                && !otel("otel.traces.exporter").equals("none")
                && !otel("otel.sdk.disabled").equalsIgnoreCase("true");
    }

    /** As in the SDK, a system property overrides the environment. */
    private static String otel(String name) {
        return System.getProperty(name, environment(name)).strip();
    }

    private static String environment(String name) {
        return requireNonNullElse(System.getenv(name.toUpperCase(Locale.ROOT).replace('.', '_')), "");
    }
}
