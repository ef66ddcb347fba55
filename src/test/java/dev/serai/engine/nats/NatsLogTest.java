package dev.serai.engine.nats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.UnusableEngineException;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import dev.serai.testing.Child;
import dev.serai.testing.Events;
import dev.serai.testing.NatsServer;
import dev.serai.testing.Servers;
import io.nats.client.PurgeOptions;
import io.nats.client.api.RetentionPolicy;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class NatsLogTest extends LogContract {
    private final NatsServer nats = NatsServer.shared();
    private final String stream = nats.createLog(1);

    @Override
    protected Log open(String bus) {
        return open(bus, nats.engine(stream));
    }

    @ParameterizedTest
    @EnumSource(names = {"WorkQueue", "Interest"})
    void aStreamThatDeletesWhatWasConsumedIsRefused(RetentionPolicy policy) {
        try (Log log = open("bus", nats.engine(nats.createStream(settings -> settings.retentionPolicy(policy))))) {
            assertThatThrownBy(log::prepare)
                    .isInstanceOf(UnusableEngineException.class)
                    .hasMessageContaining("deletes what was consumed");
        }
    }

    @Test
    void aServerWithoutJetStreamIsRefused() {
        try (NatsServer plain = new NatsServer(Servers.HOME, Child.freePort());
                Log log = open("bus", plain.engine("orders"))) {
            assertThatThrownBy(log::prepare)
                    .isInstanceOf(UnusableEngineException.class)
                    .hasMessageContaining("no JetStream");
        }
    }

    @Test
    void aStreamThatLacksTheSubjectIsRefused() {
        try (Log log = open("bus", EngineSpec.of(new EndpointUri(nats.uri("elsewhere")), stream, false))) {
            assertThatThrownBy(log::prepare)
                    .isInstanceOf(UnusableEngineException.class)
                    .hasMessageContaining("do not take in [elsewhere]");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s.a.*", "%1$s.a.1,%1$s.a.2"})
    void onlyTheAddressesSubjectsAreReadAndTheRestIsPassed(String address) {
        String root = Servers.uniqueName("root");
        String wide = nats.createStream(settings -> settings.subjects(root + ".>"));
        List<String> subjects = List.of("b", "a.1", "b", "a.2", "b", "b");
        IntStream.range(0, subjects.size())
                .forEach(n -> nats.write(root + "." + subjects.get(n), Events.keyed(n, "k")));

        try (Log log = open("bus", EngineSpec.of(new EndpointUri(nats.uri(address.formatted(root))), null, false))) {
            log.prepare();
            assertThat(log.isWritable()).isFalse();
            assertThat(log.ends()).containsOnlyKeys(wide);
            assertThat(ids(readAll(log, log.starts()))).containsExactly(1, 3);
        }
    }

    @Test
    void whatTheStreamHasDeletedIsReportedAndAHoleIsPassed() {
        append(0, 6);
        nats.call(client -> {
            client.jetStreamManagement()
                    .purgeStream(stream, PurgeOptions.builder().sequence(3).build());
            client.jetStreamManagement().deleteMessage(stream, 4);
            client.jetStreamManagement().deleteMessage(stream, 6);
        });

        assertThatThrownBy(() -> log().read(stream, Position.of(1), Position.of(7), 10, 1000))
                .isInstanceOfSatisfying(
                        PositionGoneException.class,
                        gone -> assertThat(gone.earliest()).isEqualTo(Position.of(3)));
        assertThat(ids(readAll(log().starts()))).containsExactly(2, 4);
    }

    @Test
    void largeMessagesAreFetchedAFewAtATimeAndNoneIsMissed() {
        IntStream.range(0, 12)
                .forEach(n -> nats.write(
                        stream, Events.structured(String.valueOf(n), "t", "'data':'" + "x".repeat(1_000_000) + "'")));

        assertThat(log().read(stream, Position.of(1), Position.of(13), 1000, 100 << 20)
                        .records())
                .hasSizeBetween(1, 2);
        assertThat(ids(readAll(log().starts()))).hasSize(12);
    }

    @Test
    void aStreamsOwnSizeLimitIsNamed() {
        try (Log log = open("bus", nats.engine(nats.createStream(settings -> settings.maximumMessageSize(50))))) {
            log.prepare();
            assertThatThrownBy(log.append(List.of(event(1, "k")))::join).hasMessageContaining("max_msg_size");
        }
    }

    private static Log open(String bus, EngineSpec spec) {
        return new NatsAdapter().log(bus, "main", spec, new DefaultCamelContext());
    }
}
