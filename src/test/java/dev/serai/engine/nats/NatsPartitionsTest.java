package dev.serai.engine.nats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.PartitionedLogContract;
import dev.serai.engine.StateStore;
import dev.serai.event.Event;
import dev.serai.testing.NatsServer;
import dev.serai.testing.Servers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class NatsPartitionsTest extends PartitionedLogContract {
    private final NatsServer nats = NatsServer.shared();

    @Override
    protected EngineSpec spec(String name) {
        return nats.engine(name);
    }

    @Override
    protected Log open(String bus, EngineSpec spec) {
        return new NatsAdapter().log(bus, "main", spec, new DefaultCamelContext());
    }

    @Override
    protected void writeToLastPartition(String record) {
        nats.write("partition-3." + stream, record);
    }

    @Override
    protected void deleteSavedCount(String name) {
        nats.call(client -> client.keyValue("serai-" + name).delete("partitions"));
    }

    @Test
    void anAddressWithATypeGetsAStreamForEachPartitionThatOnlyItAcknowledges() {
        String root = Servers.uniqueName("root");
        String name =
                nats.createStream(settings -> settings.subjects(root + ".>").maxAge(Duration.ofDays(30)));
        String last = name + "-partition-3";
        try (Log log = open(
                "bus",
                EngineSpec.of(new EndpointUri(nats.uri(root + ".{type}")), null, false)
                        .withPartitions(4))) {
            log.prepare();
            Event event = event(0, "a");
            log.append(List.of(event)).join();

            assertThat(ids(readAll(log, log.starts()))).containsExactly(0);
            nats.call(client -> {
                var streams = client.jetStreamManagement();
                assertThat(streams.getMessage(last, 1).getSubject())
                        .isEqualTo("partition-3." + root + "." + event.getType());
                assertThat(streams.getStreamInfo(last).getConfiguration().getMaxAge())
                        .hasDays(30);
                streams.deleteStream(last);
            });
            nats.createStream(settings -> settings.subjects("partition-3." + root + ".>"));
            assertThatThrownBy(log.append(List.of(event))::join).hasMessageContaining("reads the stream " + last);
        }
    }

    @Test
    void aBucketThatHasLostTheNumberDoesNotMakeALogOfOnePartition() {
        log().state().write(Map.of("key", new StateStore.Entry("value", 0)));
        deleteSavedCount(stream);

        try (Log restarted = open("bus")) {
            restarted.prepare();
            assertThat(restarted.ends()).hasSize(4);
        }
    }
}
