package dev.serai.launcher;

import dev.serai.json.SafeText;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigurationException;
import io.opentelemetry.sdk.resources.Resource;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.camel.spi.Registry;

/** The launcher's OpenTelemetry SDK, which the standard {@code OTEL_*} variables configure. It exports only spans. */
public final class OtlpExport {
    private static final AttributeKey<String> SERVICE_NAME = AttributeKey.stringKey("service.name");
    private static final int MAX_FLUSH_SECONDS = 3;

    private final OpenTelemetrySdk sdk;

    /** Starts the SDK, and binds it in the registry. Throws an {@link IllegalArgumentException} that names an invalid variable. */
    public OtlpExport(Registry registry) {
        SpanQueueLimit limit = new SpanQueueLimit();
        try {
            sdk = AutoConfiguredOpenTelemetrySdk.builder()
                    .disableShutdownHook()
                    // The specification recommends this default protocol. The Java SDK's own is gRPC.
                    .addPropertiesSupplier(() -> Map.of(
                            "otel.exporter.otlp.protocol",
                            "http/protobuf",
                            SpanQueueLimit.SIZE_PROPERTY,
                            String.valueOf(SpanQueueLimit.DEFAULT_SIZE)))
                    .addPropertiesCustomizer(
                            given -> Map.of("otel.metrics.exporter", "none", "otel.logs.exporter", "none"))
                    .addResourceCustomizer((resource, properties) -> withServiceName(resource))
                    .addSpanExporterCustomizer((exporter, properties) -> limit.releasing(exporter))
                    .addSpanProcessorCustomizer(limit::guarding)
                    .build()
                    .getOpenTelemetrySdk();
        } catch (ConfigurationException e) {
            // The SDK quotes malformed headers, which hold the collector's credentials. So the cause is dropped too.
            throw new IllegalArgumentException(
                    "the OTEL_* variables are invalid: " + SafeText.of(e).replaceFirst("(headers)=.*", "$1"));
        }
        registry.bind("seraiOpenTelemetry", sdk);
    }

    /** Exports the spans that are still queued, but waits only a few seconds for the collector. */
    public void stop() {
        sdk.shutdown().join(MAX_FLUSH_SECONDS, TimeUnit.SECONDS);
    }

    private static Resource withServiceName(Resource resource) {
        return Objects.equals(
                        resource.getAttribute(SERVICE_NAME),
                        Resource.getDefault().getAttribute(SERVICE_NAME))
                ? resource.toBuilder().put(SERVICE_NAME, "serai").build()
                : resource;
    }
}
