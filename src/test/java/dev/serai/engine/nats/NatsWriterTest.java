package dev.serai.engine.nats;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.AppendException;
import dev.serai.engine.OutgoingRecord;
import dev.serai.event.Binding;
import dev.serai.testing.Events;
import dev.serai.testing.NatsServer;
import dev.serai.testing.TcpProxy;
import java.io.IOException;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class NatsWriterTest {
    /** The client's flush returns at once, and without an error, when too many pings are unanswered. */
    @Test
    void aServerThatHasStoppedAnsweringConfirmsNoWriteToCoreNats() throws IOException {
        OutgoingRecord record = new OutgoingRecord("subject", Events.record(Binding.NATS, "{}"));
        try (TcpProxy proxy = new TcpProxy(NatsServer.shared().port());
                NatsConnection nats = new NatsConnection(
                        new EndpointUri(
                                "nats:subject?maxPingsOut=1&pingInterval=600000&servers=127.0.0.1:" + proxy.port()),
                        new DefaultCamelContext());
                NatsWriter writer = new NatsWriter(nats, false)) {
            writer.append(() -> record).join();
            proxy.stall();

            assertThatThrownBy(writer.append(() -> record)::join).hasCauseInstanceOf(AppendException.class);
            assertThatThrownBy(writer.append(() -> record)::join).hasCauseInstanceOf(AppendException.class);
        }
    }
}
