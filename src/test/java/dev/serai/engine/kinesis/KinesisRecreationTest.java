package dev.serai.engine.kinesis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogContract;
import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import dev.serai.testing.Events;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;

/** A stream is deleted and created again, with the same shard ids, while its state stays in DynamoDB. */
@Tag("slow")
class KinesisRecreationTest {
    private static final String FIRST_SHARD = "shardId-000000000000";

    private final KinesisServer kinesis = KinesisServer.shared();
    private final String stream = kinesis.createLog(1);

    @ParameterizedTest
    @CsvSource({"true, true", "false, false"})
    void aShardWithTheIdOfAFinishedOneIsReadFromItsBeginning(
            boolean historySaved, boolean closedAgain, @TempDir Path folder) throws Exception {
        try (RecordingSubscriber subscriber = new RecordingSubscriber();
                Log log = open()) {
            String resources = Yamls.engine(kinesis, stream) + Yamls.subscription("s", subscriber.url("/s"));
            String key = "checkpoint/" + FIRST_SHARD;
            kinesis.split(stream, 0);
            try (TestBus bus = TestBus.ready(folder, resources)) {
                bus.publish(Events.keyed(0, "k"));
                subscriber.awaitRange("/s", 0, 1);
            }
            StateStore.Entry saved = log.state().get(key);
            assertThat(saved.value()).contains("\"end\"");
            if (!historySaved) {
                String released = saved.value().replaceFirst("\"history\":\"\\d+\",", "");
                log.state().write(Map.of(key, new StateStore.Entry(released, saved.version())));
            }
            recreate();
            kinesis.write(stream, Events.keyed(1, "k"));
            if (closedAgain) {
                kinesis.split(stream, 0);
            }

            try (TestBus bus = TestBus.ready(folder, resources)) {
                await().atMost(Duration.ofSeconds(15))
                        .until(() -> subscriber.ids("/s").contains("1"));
                await().until(() ->
                        bus.status("s").at("/stream/fault/type").asText().endsWith("events-lost"));
            }
        }
    }

    @Test
    void aConsumerThatHasOnlyAFinishedShardFailsSoThatTheShardIsClaimedAgain() {
        kinesis.split(stream, 0);
        try (Log log = open();
                LogConsumer consumer = log.subscribe(LogContract.listener(new HashSet<>()))) {
            consumer.keepAlive();
            consumer.open(FIRST_SHARD, Position.SEALED);

            recreate();
            log.starts();

            assertThatThrownBy(() -> consumer.poll(Duration.ZERO)).hasMessageContaining("recreated");
        }
    }

    private Log open() {
        Log log = new KinesisAdapter().log("serai", "main", kinesis.engine(stream), new DefaultCamelContext());
        log.prepare();
        return log;
    }

    /** Sequence numbers contain the second in which their shard was created, so this repeats until that second is a later one. */
    private void recreate() {
        Supplier<String> first =
                () -> kinesis.shards(stream).get(0).sequenceNumberRange().startingSequenceNumber();
        String old = first.get();
        await().until(() -> {
            kinesis.client().deleteStream(request -> request.streamName(stream));
            await().ignoreException(ResourceInUseException.class)
                    .untilAsserted(() -> kinesis.client()
                            .createStream(request -> request.streamName(stream).shardCount(1)));
            await().until(() -> !kinesis.shards(stream).isEmpty());
            return !first.get().equals(old);
        });
    }
}
