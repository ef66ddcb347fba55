package dev.serai.testkit;

import static dev.serai.testkit.EventAssertions.assertThatEvents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.Serai;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SeraiExtensionTest {
    @RegisterExtension
    final SeraiExtension serai =
            new SeraiExtension(bus -> bus.resources(Yamls.resource("EventType", "o", "type: order.created")));

    @Test
    void theAssertionWaitsForAnEventThatAHandlerPublishes(Serai bus) {
        assertThatEvents(bus).isEmpty();
        bus.subscribe(
                "billing",
                "order.*",
                event -> bus.publish(
                        bus.event("invoice.made", Map.of("total", 5)).withKey("42")));
        bus.dispatch("order.created", Map.of(), null);
        assertThat(assertThatEvents(bus).containsType("invoice.made").data(JsonNode.class))
                .hasToString("{\"total\":5}");
        assertThatThrownBy(assertThatEvents(bus)::isEmpty).isInstanceOf(AssertionError.class);
        assertThatThrownBy(assertThatEvents(bus).exactlyOne()::containsRecord)
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("more than one");
    }

    @Test
    void aMissSaysWhatWasReadAndAProjectSetsItsOwnDefaults(Serai bus, @TempDir Path folder) throws IOException {
        assertThatEvents(bus).isEmpty();
        bus.publish(
                List.of(bus.event("a", null).withId("old"), bus.event("a", null).withId("new")));
        assertThat(assertThatEvents(bus).containsType("a").getId()).isEqualTo("old");
        Files.writeString(folder.resolve("serai-testkit.properties"), "\uFEFFwait = 50ms \r\npick=Latest\r\n");
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader project =
                new URLClassLoader(new URL[] {folder.toUri().toURL()}, usual)) {
            Thread.currentThread().setContextClassLoader(project);
            assertThat(assertThatEvents(bus).containsType("a").getId()).isEqualTo("new");
            assertThatThrownBy(() -> assertThatEvents(bus).containsType("b"))
                    .isInstanceOf(AssertionError.class)
                    .hasMessageContainingAll("among the 2 records read", "near:", "type is 'b'");
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    @Test
    void aConditionThatFailsIsNotTakenForTheAbsenceOfAMatch(Serai bus) {
        bus.publish(bus.event("a", Map.of("total", 5)));
        EventAssertions failing =
                assertThatEvents(bus).withJq(".data.total.net > 1").waiting(Duration.ZERO);

        assertThatThrownBy(failing::isEmpty)
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("failed on 1 record");
        assertThatThrownBy(failing::containsRecord).hasMessageContainingAll("failed on 1 record", "the engine local");
        assertThatThrownBy(bus.find().jq(".data.total.net > 1")::first).hasMessageContaining("failed on 1 record");
        assertThat(bus.find().jq("(.data.total.net > 1)?").first()).isEmpty();
    }

    @Test
    @Tag("slow")
    void itLooksBackThroughAPlainKafkaTopic() {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(3);
        kafka.write(topic, "no event", Events.structured("1", "order.created", ""), "{\"order\":41}", "{\"order\":42}");
        assertThat(assertThatEvents(kafka.uri(topic))
                        .withJq(".data.order == 42")
                        .containsRecord()
                        .value())
                .isEqualTo("{\"order\":42}");
        assertThat(assertThatEvents(kafka.uri(topic))
                        .withText("41")
                        .containsRecord()
                        .value())
                .isEqualTo("{\"order\":41}");
        assertThat(assertThatEvents(kafka.uri(topic))
                        .since(Duration.ofMinutes(1))
                        .withKey("k")
                        .containsType("order.created")
                        .getId())
                .isEqualTo("1");
        assertThat(assertThatEvents(kafka.uri(topic)).containsRecord().value()).isEqualTo("no event");
        assertThatEvents(kafka.uri(topic)).withKey("42").isEmpty();
    }
}
