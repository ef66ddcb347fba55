package dev.serai.runtime;

import static dev.serai.testing.Yamls.feed;
import static dev.serai.testing.Yamls.resource;
import static dev.serai.testing.Yamls.subscription;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.serai.testing.Broker;
import dev.serai.testing.Events;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.utils.Md5Utils;
import software.amazon.kinesis.retrieval.kpl.Messages;

@Tag("slow")
class KinesisBusTest extends BrokerContract {
    private final KinesisServer kinesis = KinesisServer.shared();

    @Override
    Broker broker() {
        return kinesis;
    }

    @Test
    void aSplitAndAMergeUnderLoadKeepEachKeyInOrderEvenForALaggingSubscription() throws Exception {
        String stream = kinesis.createLog(1);
        String resources = Yamls.engine(kinesis, stream)
                + subscription("fast", subscriber.url("/fast"))
                + subscription(
                        "slow",
                        subscriber.url("/slow"),
                        "",
                        "retryPolicy: {backoffDuration: {period: 50ms}, circuitBreaker: {breakDuration: 200ms}}");
        AtomicInteger published = new AtomicInteger();
        AtomicBoolean publishing = new AtomicBoolean(true);
        subscriber.answer(call -> call.path().equals("/slow") ? 503 : 204);
        try (TestBus first = TestBus.ready(folder.resolve("first"), resources);
                TestBus second = TestBus.ready(folder.resolve("second"), resources)) {
            Future<?> load = CompletableFuture.runAsync(() -> {
                while (publishing.get()) {
                    Publishers.publishRange(first.url(), published.get(), published.get() + 50);
                    published.addAndGet(50);
                    await().pollDelay(Duration.ofMillis(50)).until(() -> true);
                }
            });
            for (Runnable reshard :
                    List.<Runnable>of(() -> {}, () -> kinesis.split(stream, 0), () -> kinesis.merge(stream, 1, 2))) {
                reshard.run();
                subscriber.awaitRange("/fast", 0, published.get() + 1000);
            }
            subscriber.answer(call -> 204);
            subscriber.awaitAccepted("/slow", 1000);
            publishing.set(false);
            load.get();

            subscriber.awaitRange("/slow", 0, published.get());
            subscriber.awaitRange("/fast", 0, published.get());
            assertThat(second.deadLetters()).isEmpty();
        } finally {
            publishing.set(false);
        }
        subscriber.assertKeysInOrder("/fast");
        subscriber.assertKeysInOrder("/slow");
    }

    @Test
    void aFeedReadsParentShardsBeforeTheirChildren() throws Exception {
        String stream = kinesis.createLog(1);
        kinesis.write(
                stream,
                IntStream.range(0, 1500).mapToObj(n -> Events.keyed(n, "k")).toArray(String[]::new));
        kinesis.split(stream, 0);
        kinesis.write(stream, Events.keyed(1500, "k"));

        try (TestBus bus =
                TestBus.ready(folder, feed(kinesis.spec(stream)) + subscription("s", subscriber.url("/s")))) {
            subscriber.awaitRange("/s", 0, 1501);
            assertThat(bus.deadLetters()).isEmpty();
        }
        subscriber.assertKeysInOrder("/s");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Engine", "Feed"})
    void aggregatedRecordsAreUnpackedAndADamagedAggregateIsDeadLettered(String kind) throws Exception {
        var aggregate = Messages.AggregatedRecord.newBuilder().addPartitionKeyTable("a");
        Stream.of(
                        Events.keyed(0, "k"),
                        Events.batch(Events.keyed(1, "k"), Events.keyed(2, "k")),
                        "garbage",
                        Events.keyed(3, "k"))
                .forEach(text -> aggregate.addRecords(
                        Messages.Record.newBuilder().setPartitionKeyIndex(0).setData(ByteString.copyFromUtf8(text))));
        byte[] message = aggregate.build().toByteArray();
        byte[] intact = ByteBuffer.allocate(message.length + 20)
                .putInt(0xF3899AC2)
                .put(message)
                .put(Md5Utils.computeMD5Hash(message))
                .array();
        byte[] damaged = intact.clone();
        damaged[30]++;

        try (TestBus bus = TestBus.ready(
                folder, resource(kind, "in", kinesis.spec(log())) + subscription("s", subscriber.url("/s")))) {
            kinesis.write(log(), List.of(intact, damaged));

            assertThat(subscriber.awaitAccepted("/s", 4))
                    .extracting(RecordingSubscriber.Call::id)
                    .containsExactly("0", "1", "2", "3");
            assertThat(bus.awaitDeadLetters(2))
                    .extracting(deadLetter -> deadLetter.get("body"))
                    .satisfiesExactlyInAnyOrder(
                            body -> assertThat(body).contains("\"key\":\"a\",\"value\":\"garbage\""),
                            body -> assertThat(body)
                                    .contains(Base64.getEncoder().encodeToString(damaged)));
        }
    }

    @Test
    void aBatchWithTwoKeysIsRefusedWithTheReason() throws Exception {
        try (TestBus bus = TestBus.ready(folder, engine())) {
            var response = bus.post(Events.batch(Events.keyed(1, "a"), Events.keyed(2, "b")));

            assertThat(response.statusCode()).isEqualTo(400);
            assertThat(response.body()).contains("only one key", "atomic=false");
            assertThat(kinesis.texts(log())).isEmpty();
        }
    }

    @Override
    boolean countsBacklogs() {
        return false;
    }
}
