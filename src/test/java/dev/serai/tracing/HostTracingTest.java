package dev.serai.tracing;

import static dev.serai.testing.Yamls.subscription;
import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.Serai;
import dev.serai.testing.Events;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.RecordingSubscriber.Call;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.component.mock.MockEndpoint;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bus that records its spans with the OpenTelemetry of its host. */
class HostTracingTest {
    private static final String TRACE = "a".repeat(32);
    private static final String PARENT = "00-" + TRACE + "-" + "b".repeat(16) + "-01";

    private final Queue<SpanData> spans = new ConcurrentLinkedQueue<>();
    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final OpenTelemetry telemetry = sdk(span -> {}, span -> spans.add(span.toSpanData()));
    private TestBus bus;

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        bus.close();
        subscriber.close();
        GlobalOpenTelemetry.resetForTest();
    }

    @Test
    void aTraceFollowsTheCallerThroughAHandlerToItsReaction() throws Exception {
        start(telemetry, subscription("mail", subscriber.url("/mail"), "types: [billed]", ""));
        Serai serai = Serai.on(bus.context()).build();
        serai.subscribe("billing", "ordered", event -> serai.publish(serai.event("billed", 1)));
        Span caller = telemetry.getTracer("host").spanBuilder("checkout").startSpan();

        Context.root()
                .with(caller)
                .wrap(() -> serai.publish(serai.event("ordered", 1)))
                .run();

        SpanData ordered = span("publish serai", "ordered");
        SpanData handler = span("process billing", "ordered");
        SpanData billed = span("publish serai", "billed");
        SpanData mail = span("deliver mail", "billed");
        assertThat(List.of(ordered, handler, billed, mail))
                .allMatch(
                        span -> span.getTraceId().equals(caller.getSpanContext().getTraceId()))
                .extracting(SpanData::getParentSpanId)
                .containsExactly(
                        caller.getSpanContext().getSpanId(),
                        ordered.getSpanId(),
                        handler.getSpanId(),
                        billed.getSpanId());
        assertThat(handler.getKind()).isEqualTo(SpanKind.CONSUMER);
        Call call = subscriber.calls().get(0);
        assertThat(call.header("traceparent")).contains(mail.getSpanId());
        assertThat(call.event().attribute("traceparent")).contains(billed.getSpanId());
        assertThat(GlobalOpenTelemetry.isSet()).isFalse();
    }

    @Test
    void feedsAndRoutesContinueTheTraceOfAMessagesHeader() throws Exception {
        start(telemetry, Yamls.feed("uri: 'direct:in'") + subscription("out", "mock:out", "ordering: strict", ""));

        try (ProducerTemplate template = bus.context().createProducerTemplate()) {
            template.sendBodyAndHeader("direct:in", Events.structured("1", "fed", ""), "traceparent", PARENT);
            template.sendBodyAndHeader("serai:publish", Events.structured("2", "routed", ""), "traceparent", PARENT);
        }

        assertThat(List.of(
                        span("publish serai", "fed"),
                        span("publish serai", "routed"),
                        span("deliver out", "fed"),
                        span("deliver out", "routed")))
                .extracting(SpanData::getTraceId)
                .containsOnly(TRACE);
        assertThat(bus.context()
                        .getEndpoint("mock:out", MockEndpoint.class)
                        .getExchanges()
                        .get(0)
                        .getMessage()
                        .getHeader("traceparent", String.class))
                .contains(span("deliver out", "fed").getSpanId());
    }

    @Test
    void aBatchLinksToTheTraceOfEachEvent() throws Exception {
        start(telemetry, subscription("bulk", subscriber.url("/bulk"), "", "mode: batch"));
        bus.command("bulk", "pause");
        await().until(() -> bus.status("bulk").path("state").asText().equals("paused"));
        bus.publish(Events.batch(
                Events.structured("1", "t", "'traceparent':'" + PARENT + "'"), Events.structured("2", "t", "")));
        bus.command("bulk", "resume");

        SpanData batch = span("deliver bulk", null);
        assertThat(batch.getAttributes().get(longKey("messaging.batch.message_count")))
                .isEqualTo(2);
        assertThat(batch.getLinks())
                .extracting(link -> link.getAttributes().get(stringKey("cloudevents.event_id")) + " "
                        + link.getSpanContext().getTraceId())
                .containsExactly(
                        "1 " + TRACE, "2 " + span("publish serai", null).getTraceId());
        assertThat(subscriber.calls().get(0).header("traceparent")).contains(batch.getSpanId());
    }

    @Test
    void aMutationARejectionAndItsDeadLetterStayInTheEventsTrace() throws Exception {
        subscriber.answer(call -> 400);
        try (RecordingSubscriber webhook = new RecordingSubscriber()) {
            webhook.serve(call -> Events.structured("9", "untraced", ""));
            start(
                    telemetry,
                    subscription(
                            "s",
                            subscriber.url("/s"),
                            "mutation: {type: webhook, webhook: {serviceUri: '" + webhook.url("/") + "'}}",
                            Yamls.QUICK_RETRIES));

            bus.publish(Events.structured("1", "t", "'subject':'" + "x".repeat(5000) + "'"));

            SpanData letter = span("dead-letter s", "t");
            assertThat(List.of(span("mutate s", "t"), span("deliver s", "t"), letter))
                    .extracting(SpanData::getParentSpanId)
                    .containsOnly(span("publish serai", "t").getSpanId());
            assertThat(letter.getAttributes().get(stringKey("serai.dead_letter.reason")))
                    .isEqualTo("retries-exhausted");
            assertThat(letter.getAttributes().get(stringKey("cloudevents.event_subject")))
                    .hasSizeLessThan(300);
            assertThat(webhook.calls().get(0).header("traceparent"))
                    .contains(span("mutate s", "t").getSpanId());
        }
    }

    @Test
    void aRefusedPublishHasAnErrorWithoutItsText() throws Exception {
        start(telemetry, "");

        assertThat(bus.post("hidden").statusCode()).isEqualTo(400);

        SpanData refused = span("publish serai", null);
        assertThat(refused.getAttributes().get(stringKey("error.type"))).isEqualTo("malformed");
        assertThat(refused.toString()).doesNotContain("hidden");
    }

    @Test
    void aSpanProcessorThatThrowsCostsNoEvent() throws Exception {
        Consumer<ReadableSpan> fail = span -> {
            throw new IllegalStateException("broken");
        };
        start(
                sdk(
                        span -> Optional.of(span)
                                .filter(started -> started.getName().endsWith("first"))
                                .ifPresent(fail),
                        fail),
                subscription("first", subscriber.url("/first")) + subscription("second", subscriber.url("/second")));

        Publishers.publishRange(bus.url(), 0, 60);

        subscriber.awaitRange("/first", 0, 60);
        subscriber.awaitRange("/second", 0, 60);
    }

    @ParameterizedTest
    @CsvSource({"true, true, true", "true, false, false", "false, true, false"})
    void theGlobalInstanceIsUsedButNeverSet(boolean global, String setting, boolean traced) throws Exception {
        if (global) {
            GlobalOpenTelemetry.set(telemetry);
        }
        bus = new TestBus(folder, subscription("s", subscriber.url("/s")))
                .set("tracing", setting)
                .start()
                .awaitReady();

        bus.publish(Events.keyed(1, "k"));

        assertThat(subscriber.awaitAccepted("/s", 1).get(0).header("traceparent") != null)
                .isEqualTo(traced);
        assertThat(GlobalOpenTelemetry.isSet()).isEqualTo(global);
    }

    private void start(OpenTelemetry hosts, String resources) throws Exception {
        bus = new TestBus(folder, resources);
        bus.context().getRegistry().bind("telemetry", hosts);
        bus.start().awaitReady();
    }

    /** Waits for the span with this name and event type. The type is null for a batch, and for a message that is no event. */
    private SpanData span(String name, String type) {
        return await().until(
                        () -> spans.stream()
                                .filter(span -> span.getName().equals(name)
                                        && Objects.equals(
                                                type, span.getAttributes().get(stringKey("cloudevents.event_type"))))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    private static OpenTelemetry sdk(Consumer<ReadableSpan> started, Consumer<ReadableSpan> ended) {
        SpanProcessor processor = new SpanProcessor() {
            @Override
            public boolean isStartRequired() {
                return true;
            }

            @Override
            public void onStart(Context parent, ReadWriteSpan span) {
                started.accept(span);
            }

            @Override
            public boolean isEndRequired() {
                return true;
            }

            @Override
            public void onEnd(ReadableSpan span) {
                ended.accept(span);
            }
        };
        return OpenTelemetrySdk.builder()
                .setTracerProvider(
                        SdkTracerProvider.builder().addSpanProcessor(processor).build())
                .build();
    }
}
