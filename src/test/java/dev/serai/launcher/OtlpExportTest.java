package dev.serai.launcher;

import static dev.serai.testing.Yamls.QUICK_RETRIES;
import static dev.serai.testing.Yamls.subscription;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.HangingServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RecordingSubscriber.Call;
import dev.serai.testing.Yamls;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.trace.v1.ResourceSpans;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class OtlpExportTest {
    private static final String TRACE = "a".repeat(32);
    private static final String PUBLISHER = "00-" + TRACE + "-" + "b".repeat(16) + "-01";

    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final RecordingSubscriber collector = new RecordingSubscriber();
    private final int port = ChildProcess.freePort();
    private final URI url = URI.create("http://127.0.0.1:" + port);

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        subscriber.close();
        collector.close();
    }

    @Test
    void oneTraceLeadsFromThePublisherThroughARetryToTheSubscriber() throws IOException {
        collector.answer(call -> 200);
        subscriber.answer(call -> subscriber.calls().isEmpty() ? 500 : 204);
        String billing = subscription(
                "billing", subscriber.url("/hidden?key=hidden"), "", "headers: {x-key: hidden}, " + QUICK_RETRIES);
        // The delay is longer than the test, so the spans arrive only because a stopping launcher exports them.
        try (ChildProcess bus = run(
                        billing,
                        Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url(""), "OTEL_BSP_SCHEDULE_DELAY", "600000"))
                .awaitOutput("is ready")) {
            byte[] event = Events.structured("1", "order.created", "'note':'hidden','data':'hidden'")
                    .getBytes(UTF_8);
            assertThat(Publishers.post(url, event, "traceparent", PUBLISHER, "tracestate", "a=b")
                            .statusCode())
                    .isEqualTo(202);
            subscriber.awaitAccepted("/hidden", 1);
            bus.stop();
        }

        List<Span> spans = new ArrayList<>();
        for (Call export : collector.awaitAccepted("/v1/traces", 1)) {
            assertThat(export.body()).doesNotContain("hidden", "no, 500");
            for (ResourceSpans resource :
                    ExportTraceServiceRequest.parseFrom(export.raw().body()).getResourceSpansList()) {
                assertThat(texts(resource.getResource().getAttributesList())).containsEntry("service.name", "serai");
                resource.getScopeSpansList().forEach(scope -> spans.addAll(scope.getSpansList()));
            }
        }
        spans.sort(Comparator.comparing(Span::getStartTimeUnixNano));
        assertThat(spans)
                .extracting(
                        Span::getName, Span::getKind, span -> span.getStatus().getCode())
                .containsExactly(
                        tuple("publish serai", Span.SpanKind.SPAN_KIND_PRODUCER, Status.StatusCode.STATUS_CODE_UNSET),
                        tuple("deliver billing", Span.SpanKind.SPAN_KIND_CLIENT, Status.StatusCode.STATUS_CODE_ERROR),
                        tuple("deliver billing", Span.SpanKind.SPAN_KIND_CLIENT, Status.StatusCode.STATUS_CODE_UNSET));
        assertThat(spans).allSatisfy(span -> {
            assertThat(traceParent(span.getTraceId(), span.getParentSpanId())).isEqualTo(PUBLISHER);
            assertThat(texts(span.getAttributesList()))
                    .containsEntry("messaging.system", "serai")
                    .containsEntry("cloudevents.event_id", "1")
                    .containsEntry("cloudevents.event_type", "order.created");
        });
        assertThat(texts(spans.get(1).getAttributesList()))
                .containsEntry("error.type", "500")
                .containsEntry("server.address", "127.0.0.1");
        assertThat(texts(spans.get(2).getAttributesList())).containsEntry("serai.attempt", "2");
        assertThat(subscriber.calls())
                .extracting(
                        call -> call.header("traceparent"),
                        call -> call.header("tracestate"),
                        call -> call.event().attribute("traceparent"))
                .containsExactlyElementsOf(spans.stream()
                        .skip(1)
                        .map(span -> tuple(traceParent(span.getTraceId(), span.getSpanId()), "a=b", PUBLISHER))
                        .toList());
        assertThat(collector.calls()).extracting(Call::path).containsOnly("/v1/traces");
    }

    @Test
    void aCollectorThatHangsCostsSpansAndNoEvent() throws IOException {
        Map<String, String> environment = Map.of(
                "OTEL_EXPORTER_OTLP_ENDPOINT", collector.url(""),
                "OTEL_EXPORTER_OTLP_PROTOCOL", "grpc",
                "OTEL_EXPORTER_OTLP_TIMEOUT", "600000",
                "OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "20",
                "OTEL_BSP_MAX_QUEUE_SIZE", "20");
        HangingServer hanging = collector.hang();
        try (hanging;
                ChildProcess bus = run(subscription("s", subscriber.url("/s")), environment)
                        .awaitOutput("is ready")) {
            Publishers.publishRange(url, 0, 100);
            subscriber.awaitRange("/s", 0, 100);
            bus.awaitOutput("Spans are dropped").stop();
        }
    }

    @Test
    void aMalformedVariableStopsTheStartAndShowsNoCredential() {
        try (ChildProcess bus = run(
                "", Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url(""), "OTEL_EXPORTER_OTLP_HEADERS", "hidden"))) {
            assertThat(bus.awaitExit()).isOne();
            assertThat(bus.output()).contains("otel.exporter.otlp.headers").doesNotContain("hidden", "\tat ");
        }
    }

    @Test
    void withoutTheVariablesNoClassOfOpenTelemetryIsLoaded() throws IOException {
        Path classes = folder.resolve("classes.log");
        subscriber.answer(call -> 400);
        String resources = subscription("s", subscriber.url("/s"), "", "mode: batch, " + QUICK_RETRIES)
                + subscription("log", "log:heard");
        try (ChildProcess bus = run(resources, Map.of("JAVA_OPTS", "-Xlog:class+load:file=" + classes))
                .awaitOutput("is ready")) {
            Publishers.post(url, Events.keyed(1, "k").getBytes(UTF_8), "traceparent", PUBLISHER);
            bus.awaitOutput("dead-lettered").awaitOutput("heard").stop();
        }
        assertThat(Files.readAllLines(classes))
                .anyMatch(line -> line.contains("dev.serai.delivery.QueuedAttempt"))
                .noneMatch(line -> line.contains("io.opentelemetry."));
    }

    private ChildProcess run(String resources, Map<String, String> environment) {
        return ChildProcess.bus(folder, Yamls.write(folder.resolve("config"), resources), port, environment);
    }

    private static String traceParent(ByteString trace, ByteString span) {
        return "00-" + HexFormat.of().formatHex(trace.toByteArray()) + "-"
                + HexFormat.of().formatHex(span.toByteArray()) + "-01";
    }

    private static Map<String, String> texts(List<KeyValue> attributes) {
        return attributes.stream()
                .collect(Collectors.toMap(
                        KeyValue::getKey,
                        entry -> entry.getValue().hasIntValue()
                                ? String.valueOf(entry.getValue().getIntValue())
                                : entry.getValue().getStringValue()));
    }
}
