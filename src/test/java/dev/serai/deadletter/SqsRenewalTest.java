package dev.serai.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.config.model.EndpointUri;
import dev.serai.deadletter.DeadLetterQueue.Scan;
import dev.serai.deadletter.DeadLetterQueue.Stored;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.GetQueueAttributesResponse;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.SendMessageRequest;
import software.amazon.awssdk.services.sqs.model.SqsException;

/** ElasticMQ has no retention, so these tests look at the time at which each message was sent, from which SQS counts it. */
@Tag("slow")
class SqsRenewalTest {
    private final SqsServer sqs = SqsServer.shared();
    private String name = Servers.uniqueName("renewal");

    @Test
    void anOpenQueueStoresADeadLetterAgainWithItsOriginalTime() {
        store(deadLetter("1".getBytes(UTF_8)));
        Stored original = list().get(0);

        try (SqsDeadLetterQueue queue = open(Duration.ofSeconds(4))) {
            Stored copy = await().until(
                            () -> list(queue).get(0), stored -> !stored.id().equals(original.id()));

            assertThat(copy.deadLetter()).usingRecursiveComparison().isEqualTo(original.deadLetter());
        }
        assertThat(list()).hasSize(1);
    }

    @Test
    void nothingIsRenewedUntilAMessageIsDueAndThenAllKeepTheirOrder() {
        name += ".fifo";
        store(deadLetter("0".getBytes(UTF_8)));
        Instant afterFirst = Instant.now();
        store(IntStream.range(1, 25)
                .mapToObj(n -> deadLetter(String.valueOf(n).getBytes(UTF_8)))
                .toArray(DeadLetter[]::new));
        List<String> ids = list().stream().map(Stored::id).toList();

        assertThat(renewal(sqs.client()).renewIfAnySentBefore(afterFirst.minusSeconds(3600)))
                .isEqualTo(SqsRenewal.Result.COMPLETE);
        assertThat(list()).extracting(Stored::id).containsExactlyInAnyOrderElementsOf(ids);

        assertThat(renewal(sqs.client()).renewIfAnySentBefore(afterFirst)).isEqualTo(SqsRenewal.Result.COMPLETE);
        List<Message> copies = sqs.take(name);
        assertThat(copies).extracting(Message::messageId).doesNotContainAnyElementsOf(ids);
        assertThat(copies).hasSize(25);
        assertThat(copies.stream()
                        .sorted(Comparator.comparing(copy -> Integer.valueOf(copy.body())))
                        .map(SqsScan::sentAt)
                        .toList())
                .isSorted();
    }

    @Test
    void foreignMessagesKeepTheirAttributesGroupAndTime() {
        name += ".fifo";
        store(deadLetter("0".getBytes(UTF_8)));
        MessageAttributeValue binary = MessageAttributeValue.builder()
                .dataType("Binary")
                .binaryValue(SdkBytes.fromUtf8String("b"))
                .build();
        for (String body : List.of("first", "second")) {
            sqs.client()
                    .sendMessage(request -> request.queueUrl(sqs.url(name))
                            .messageBody(body)
                            .messageGroupId("group")
                            .messageDeduplicationId(body)
                            .messageAttributes(Map.of("own", binary)));
        }
        Instant sent = Instant.now();

        renewal(sqs.client()).renewAll();

        assertThat(sqs.take(name).stream().filter(message -> !message.body().equals("0")))
                .allSatisfy(message -> {
                    assertThat(message.messageAttributes().get("own").binaryValue())
                            .isEqualTo(binary.binaryValue());
                    assertThat(message.attributes())
                            .containsEntry(MessageSystemAttributeName.MESSAGE_GROUP_ID, "group");
                    assertThat(Instant.parse(SqsScan.attributes(message).get("time")))
                            .isBeforeOrEqualTo(sent);
                })
                .extracting(Message::body)
                .containsExactly("first", "second");
    }

    @Test
    void aDeadLetterThatARepairHasClaimedIsLeftToIt() {
        store(deadLetter("1".getBytes(UTF_8)));
        try (SqsDeadLetterQueue other = open(SqsDeadLetterQueue.DEFAULT_RETENTION);
                Scan repair = other.scan(Instant.now())) {
            String id = repair.next().get(0).id();

            assertThat(renewal(sqs.client()).renewAll()).isEqualTo(SqsRenewal.Result.INCOMPLETE);
            repair.delete(List.of(id));
        }
        assertThat(sqs.take(name)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"sendMessage, 2, 1", "deleteMessageBatch, 1, 2", "deleteMessageBatch, 2, 1"})
    void aLargeDeadLetterStaysWholeWhereverARenewalIsCutOff(String operation, int failingCall, int deadLetters) {
        name += ".fifo";
        byte[] body = new byte[900_000];
        new Random(1).nextBytes(body);
        store(deadLetter(body));

        assertThatThrownBy(renewal(failingAt(operation, failingCall))::renewAll).hasMessage("cut off");
        Instant resumed = Instant.now();
        renewal(sqs.client()).renewAll();

        assertThat(list())
                .hasSize(deadLetters)
                .allMatch(stored -> Arrays.equals(stored.deadLetter().body(), body));
        assertThat(sqs.take(name).stream()
                        .filter(message -> SqsScan.sentAt(message).isAfter(resumed)))
                .as("renewed messages, which include no part without a manifest")
                .hasSize(deadLetters
                        * SqsMessages.of(deadLetter(body), 256 << 10).size());
    }

    /** With a {@code maxReceiveCount} of 1, the second receive of any message moves it. */
    @Test
    void twoInstancesLetNoRedrivePolicyMoveADeadLetter() {
        String target = Servers.uniqueName("target");
        String targetUrl =
                sqs.client().createQueue(request -> request.queueName(target)).queueUrl();
        String arn = sqs.client()
                .getQueueAttributes(request -> request.queueUrl(targetUrl).attributeNames(QueueAttributeName.QUEUE_ARN))
                .attributes()
                .get(QueueAttributeName.QUEUE_ARN);
        sqs.client()
                .createQueue(request -> request.queueName(name)
                        .attributes(Map.of(
                                QueueAttributeName.REDRIVE_POLICY,
                                "{\"deadLetterTargetArn\":\"" + arn + "\",\"maxReceiveCount\":1}")));

        renewWithTwoInstances(3);

        assertThat(sqs.take(target)).isEmpty();
    }

    @Test
    void twoInstancesRenewEachDeadLetterWithoutLosingOrRepeatingOne() {
        renewWithTwoInstances(1);
    }

    @ParameterizedTest
    @CsvSource({"AccessDenied, not allowed", "InvalidParameterValue, refuses the copy"})
    void aFailingRenewalShowsInTheStatusAndMetricsUntilItSucceeds(String errorCode, String reason, @TempDir Path folder)
            throws Exception {
        store(deadLetter("1".getBytes(UTF_8)));
        AtomicBoolean refusing = new AtomicBoolean(true);
        SqsClient client = withShortRetention(request -> {
            if (refusing.get()) {
                throw SqsException.builder()
                        .message("not allowed")
                        .awsErrorDetails(AwsErrorDetails.builder()
                                .errorCode(errorCode)
                                .errorMessage("not allowed")
                                .build())
                        .build();
            }
        });
        try (TestBus bus = new TestBus(folder, Yamls.resource("DeadLetterQueue", "default", "uri: '" + uri() + "'"))) {
            bus.context().getRegistry().bind("client", client);
            bus.start().awaitReady();
            Supplier<JsonNode> status =
                    () -> bus.get("/api/resources/v1/deadletterqueues/default").path("status");

            JsonNode failing = await().until(
                            status::get, json -> json.path("renewal").asText().equals("failing"));
            assertThat(failing.path("renewalFailure").asText()).contains(reason);
            assertThat(bus.call("/metrics", null).body()).containsPattern("serai_dead_letter_renewal_failing.* 1");
            refusing.set(false);

            await().until(
                            status::get,
                            json -> json.path("renewal").asText().equals("ok") && json.has("lastCompleteCheckAt"));
        }
    }

    @Test
    void aRenewalFailsWhileAnotherReaderKeepsADeadLetterHidden() {
        store(deadLetter("1".getBytes(UTF_8)));
        sqs.take(name);

        try (SqsDeadLetterQueue queue = open(withShortRetention(request -> {}))) {
            assertThat(queue.renewal()).contains(RenewalStatus.UNKNOWN);
            await().untilAsserted(() ->
                    assertThat(queue.renewal().orElseThrow().failure()).contains("hidden"));
        }
    }

    /** Runs two instances until they have copied each dead letter so many times, and checks that each dead letter is there once. */
    private void renewWithTwoInstances(int rounds) {
        List<String> bodies = IntStream.range(0, 25).mapToObj(String::valueOf).toList();
        store(bodies.stream().map(body -> deadLetter(body.getBytes(UTF_8))).toArray(DeadLetter[]::new));
        List<String> copies = new CopyOnWriteArrayList<>();
        SqsClient client = withShortRetention(request -> copies.add(request.messageBody()));
        List<SqsDeadLetterQueue> instances = List.of(open(client), open(client));
        try {
            await().until(() -> bodies.stream().allMatch(body -> Collections.frequency(copies, body) >= rounds));
        } finally {
            instances.forEach(SqsDeadLetterQueue::close);
        }
        assertThat(sqs.awaitMessages(name, bodies.size()))
                .extracting(Message::body)
                .containsExactlyInAnyOrderElementsOf(bodies);
    }

    /** Returns a client for which the queue reports a retention of two seconds, and which runs an action before each send. */
    private SqsClient withShortRetention(Consumer<SendMessageRequest> beforeSend) {
        return (SqsClient) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {SqsClient.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("sendMessage")) {
                        beforeSend.accept((SendMessageRequest) arguments[0]);
                    }
                    Object result = method.invoke(sqs.client(), arguments);
                    if (result instanceof GetQueueAttributesResponse all
                            && all.attributes().containsKey(QueueAttributeName.QUEUE_ARN)) {
                        Map<QueueAttributeName, String> attributes = new HashMap<>(all.attributes());
                        attributes.put(QueueAttributeName.MESSAGE_RETENTION_PERIOD, "2");
                        return all.toBuilder().attributes(attributes).build();
                    }
                    return result;
                });
    }

    private String uri() {
        return SqsServer.uri(name, sqs.port()) + "&amazonSQSClient=#client";
    }

    private SqsDeadLetterQueue open(SqsClient client) {
        CamelContext context = new DefaultCamelContext();
        context.getRegistry().bind("client", client);
        return new SqsDeadLetterQueue(new EndpointUri(uri()), context);
    }

    private SqsClient failingAt(String operation, int failingCall) {
        AtomicInteger calls = new AtomicInteger();
        return (SqsClient) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {SqsClient.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals(operation) && calls.incrementAndGet() == failingCall) {
                        throw new IllegalStateException("cut off");
                    }
                    return method.invoke(sqs.client(), arguments);
                });
    }

    private SqsRenewal renewal(SqsClient client) {
        return new SqsRenewal(client, sqs.url(name), Heartbeat.CLAIM_DURATION, () -> false);
    }

    private SqsDeadLetterQueue open(Duration retention) {
        return new SqsDeadLetterQueue(
                new EndpointUri(SqsServer.uri(name, sqs.port())),
                new DefaultCamelContext(),
                Heartbeat.CLAIM_DURATION,
                retention);
    }

    private void store(DeadLetter... deadLetters) {
        try (SqsDeadLetterQueue queue = open(SqsDeadLetterQueue.DEFAULT_RETENTION)) {
            List.of(deadLetters).forEach(deadLetter -> queue.store(deadLetter).join());
        }
    }

    private List<Stored> list() {
        try (SqsDeadLetterQueue queue = open(SqsDeadLetterQueue.DEFAULT_RETENTION)) {
            return list(queue);
        }
    }

    private static List<Stored> list(DeadLetterQueue queue) {
        List<Stored> all = new ArrayList<>();
        try (Scan scan = queue.scan(Instant.now())) {
            for (List<Stored> page = scan.next(); !page.isEmpty(); page = scan.next()) {
                all.addAll(page);
            }
            assertThat(scan.whyIncomplete()).isNull();
        }
        return all;
    }

    private static DeadLetter deadLetter(byte[] body) {
        Failure failure = new Failure(Failure.Reason.REJECTED, "no", 1, 400, "excerpt");
        return new DeadLetter("default", "s", failure, "main:0:1", Instant.EPOCH, body);
    }
}
