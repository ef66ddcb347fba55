package dev.serai.deadletter;

import dev.serai.concurrent.Threads;
import dev.serai.config.model.EndpointUri;
import dev.serai.json.SafeText;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Producer;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.component.aws2.sqs.Sqs2Configuration;
import org.apache.camel.component.aws2.sqs.Sqs2Endpoint;
import org.apache.camel.component.aws2.sqs.client.Sqs2ClientFactory;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;
import software.amazon.awssdk.services.sqs.model.SqsException;

/**
 * Stores dead letters in SQS through Camel's producer. That producer blocks, and its endpoint calls SQS as it starts.
 * Both therefore run on this queue's own threads, so that a bus can start while SQS is unavailable.
 */
public final class SqsDeadLetterQueue implements DeadLetterQueue {
    private static final Logger LOG = LoggerFactory.getLogger(SqsDeadLetterQueue.class);
    private static final long MAX_RETENTION_SECONDS = Duration.ofDays(14).toSeconds();

    /** The retention that SQS gives a queue unless it is told another. */
    static final Duration DEFAULT_RETENTION = Duration.ofDays(4);

    /** The message size that every queue accepts unless its limit was lowered. Newer queues accept 1 MiB. */
    private static final int DEFAULT_MAX_MESSAGE_SIZE = 256 << 10;

    private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(10);

    private record Connection(Sqs2Endpoint endpoint, Producer producer, int maxSize) {}

    private final EndpointUri uri;
    private final CamelContext context;
    private final ExecutorService senders;
    private final Duration claimDuration;
    private final SqsRenewalTimer renewal;

    /** Allows one scan at a time, because a scan hides the messages that it receives from other scans. */
    private final Semaphore scanPermit = new Semaphore(1, true);

    private @Nullable SqsClient client;
    private boolean ownsClient;
    private @Nullable Connection connection;

    public SqsDeadLetterQueue(EndpointUri uri, CamelContext context) {
        this(uri, context, Heartbeat.CLAIM_DURATION, DEFAULT_RETENTION);
    }

    /** {@code assumedRetention} applies until the queue reports its retention. */
    SqsDeadLetterQueue(EndpointUri uri, CamelContext context, Duration claimDuration, Duration assumedRetention) {
        this.claimDuration = claimDuration;
        this.uri = uri;
        this.context = context;
        senders = Threads.boundedPool("serai-dead-letters", 8);
        renewal = new SqsRenewalTimer(
                uri.toString(),
                () -> connect().endpoint().getConfiguration(),
                scanPermit,
                claimDuration,
                assumedRetention);
        renewal.start();
    }

    @Override
    public String address() {
        return uri.toString();
    }

    @Override
    public CompletableFuture<?> store(DeadLetter deadLetter, Function<Write, CompletableFuture<?>> route) {
        return CompletableFuture.runAsync(() -> sendAll(deadLetter, route), senders);
    }

    @Override
    public Scan scan(Instant before) {
        long startNanos = System.nanoTime();
        boolean acquired = false;
        try {
            acquired = scanPermit.tryAcquire(10, TimeUnit.SECONDS);
            if (!acquired) {
                throw new Busy();
            }
            Sqs2Configuration configuration = connect().endpoint().getConfiguration();
            Scan scan = new SqsScan(
                    configuration.getAmazonSQSClient(),
                    configuration.getQueueUrl(),
                    before,
                    startNanos,
                    claimDuration,
                    scanPermit::release);
            acquired = false;
            return scan;
        } catch (Exception e) {
            throw e instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(e);
        } finally {
            if (acquired) {
                scanPermit.release();
            }
        }
    }

    /** SQS counts messages, including the parts of large dead letters. It tells a message's age only to a reader that receives the message. */
    @Override
    public Backlog backlog() {
        try {
            Sqs2Configuration queue = connect().endpoint().getConfiguration();
            return new Backlog(SqsScan.count(queue.getAmazonSQSClient(), queue.getQueueUrl()), null);
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    /** A queue that was deleted is created again by the next check. A missing permission to read attributes does not prevent sending. */
    @Override
    public void check() throws Exception {
        Connection current = connect();
        Sqs2Configuration queue = current.endpoint().getConfiguration();
        try {
            queue.getAmazonSQSClient()
                    .getQueueAttributes(request -> request.queueUrl(queue.getQueueUrl())
                            .attributeNames(QueueAttributeName.QUEUE_ARN)
                            .overrideConfiguration(call -> call.apiCallTimeout(CHECK_TIMEOUT)));
        } catch (QueueDoesNotExistException deleted) {
            disconnect(current);
            throw deleted;
        } catch (SqsException e) {
            if (e.awsErrorDetails() == null
                    || !String.valueOf(e.awsErrorDetails().errorCode()).contains("AccessDenied")) {
                throw e;
            }
        }
    }

    @Override
    public Optional<RenewalStatus> renewal() {
        return Optional.of(renewal.status());
    }

    @Override
    public void close() {
        renewal.close();
        senders.shutdownNow();
        synchronized (this) {
            disconnect(connection);
            if (client != null && ownsClient) {
                client.close();
            }
        }
    }

    /** Blocks. The first message that fails ends the attempt, so a manifest is never sent without all its parts. */
    private void sendAll(DeadLetter deadLetter, Function<Write, CompletableFuture<?>> route) {
        Connection current;
        try {
            current = connect();
        } catch (Exception e) {
            throw notStored(e);
        }
        for (SqsMessages.Message message : SqsMessages.of(deadLetter, current.maxSize())) {
            route.apply(new Write(message.body(), message.attributes(), () -> send(current, message)))
                    .join();
        }
    }

    /** Blocks until SQS has answered. */
    private CompletableFuture<?> send(Connection current, SqsMessages.Message message) {
        Exchange exchange = current.endpoint().createExchange();
        // On a FIFO queue this is the deduplication id and the group, so that no dead letter hides or holds another.
        exchange.setExchangeId(UUID.randomUUID().toString());
        exchange.getMessage().setBody(message.body());
        exchange.getMessage().setHeaders(new HashMap<>(message.attributes()));
        try {
            current.producer().process(exchange);
            return CompletableFuture.completedFuture(null);
        } catch (Exception e) {
            if (e instanceof SqsException) {
                // The queue may have been deleted, or its limit lowered.
                disconnect(current);
            }
            return CompletableFuture.failedFuture(notStored(e));
        }
    }

    /** The exception has no cause, because Camel would log the SDK's whole stack trace for every dead letter. */
    private IllegalStateException notStored(Exception failure) {
        LOG.debug("{} did not take a dead letter", uri, failure);
        return new IllegalStateException(uri + " did not take it: " + SafeText.of(failure));
    }

    private synchronized Connection connect() throws Exception {
        if (connection != null) {
            return connection;
        }
        Sqs2Endpoint endpoint = (Sqs2Endpoint) uri.create(context);
        Sqs2Configuration configuration = endpoint.getConfiguration();
        if (client == null) {
            ownsClient = configuration.getAmazonSQSClient() == null;
            client = ownsClient ? Sqs2ClientFactory.getSqsClient(configuration) : configuration.getAmazonSQSClient();
        }
        String url = findOrCreate(client, configuration);
        configuration.setAmazonSQSClient(client);
        configuration.setQueueUrl(url);
        configuration.setOperation(null);
        configuration.setMessageGroupIdStrategy("useExchangeId");
        configuration.setMessageDeduplicationIdStrategy("useExchangeId");
        configuration.setMessageHeaderExceededLimit("FAIL");
        Producer producer = endpoint.createProducer();
        ServiceHelper.startService(endpoint, producer);
        connection = new Connection(endpoint, producer, inspect(client, url));
        return connection;
    }

    private synchronized void disconnect(@Nullable Connection broken) {
        if (broken != null && broken.equals(connection)) {
            connection = null;
            ServiceHelper.stopService(broken.producer(), broken.endpoint());
        }
    }

    private static String findOrCreate(SqsClient client, Sqs2Configuration configuration) {
        if (configuration.getQueueUrl() != null) {
            return configuration.getQueueUrl();
        }
        String name = configuration.getQueueName();
        try {
            return client.getQueueUrl(request -> request.queueName(name)
                            .queueOwnerAWSAccountId(configuration.getQueueOwnerAWSAccountId())
                            .overrideConfiguration(call -> call.apiCallTimeout(CHECK_TIMEOUT)))
                    .queueUrl();
        } catch (QueueDoesNotExistException missing) {
            Map<QueueAttributeName, String> attributes = new EnumMap<>(QueueAttributeName.class);
            attributes.put(QueueAttributeName.MESSAGE_RETENTION_PERIOD, String.valueOf(MAX_RETENTION_SECONDS));
            if (name.endsWith(".fifo")) {
                attributes.put(QueueAttributeName.FIFO_QUEUE, "true");
            }
            return client.createQueue(request -> request.queueName(name).attributes(attributes))
                    .queueUrl();
        }
    }

    /** Warns of settings that would lose dead letters, and returns the queue's maximum message size. */
    private int inspect(SqsClient sqs, String url) {
        Map<QueueAttributeName, String> attributes;
        try {
            attributes = sqs.getQueueAttributes(request -> request.queueUrl(url).attributeNames(QueueAttributeName.ALL))
                    .attributes();
        } catch (SqsException e) {
            LOG.warn("The retention and size limit of {} are unknown: {}", uri, SafeText.of(e));
            return DEFAULT_MAX_MESSAGE_SIZE;
        }
        String retention = attributes.get(QueueAttributeName.MESSAGE_RETENTION_PERIOD);
        if (retention != null && Long.parseLong(retention) < MAX_RETENTION_SECONDS) {
            LOG.warn(
                    "{} deletes dead letters after {} seconds unless a running bus stores them again. Raise MessageRetentionPeriod to {}.",
                    uri,
                    retention,
                    MAX_RETENTION_SECONDS);
        }
        if (attributes.containsKey(QueueAttributeName.REDRIVE_POLICY)) {
            LOG.warn(
                    "{} has a redrive policy, which moves dead letters to another queue when they are read. Remove it.",
                    uri);
        }
        int maxSize = Integer.parseInt(attributes.getOrDefault(
                QueueAttributeName.MAXIMUM_MESSAGE_SIZE, String.valueOf(DEFAULT_MAX_MESSAGE_SIZE)));
        if (maxSize < SqsMessages.MIN_MESSAGE_SIZE) {
            throw new IllegalStateException("its MaximumMessageSize must be at least " + SqsMessages.MIN_MESSAGE_SIZE);
        }
        return maxSize;
    }
}
