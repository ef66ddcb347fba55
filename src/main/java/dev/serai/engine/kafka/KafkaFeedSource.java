package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.FeedSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.camel.component.kafka.KafkaConsumer;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.component.kafka.TaskHealthState;
import org.apache.camel.component.kafka.consumer.DefaultKafkaManualCommit;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;

/** Reads a feed with Camel's Kafka consumer, in batches and with manual commits, as {@code feed-kafka.yaml} configures it. */
final class KafkaFeedSource extends FeedSource {
    private final String keyHeader = headerName("KEY");
    private final String headersHeader = headerName("HEADERS");
    private final String commitHeader = headerName("MANUAL_COMMIT");

    private final KafkaClients clients;
    private volatile boolean closed;

    KafkaFeedSource(EndpointUri uri, CamelContext context) {
        super(uri, context);
        this.clients = new KafkaClients(uri, context);
    }

    @Override
    public void start(Processor processor) throws Exception {

        ((KafkaEndpoint) endpoint()).setKafkaClientFactory(new DefaultKafkaClientFactory() {
            @Override
            public Consumer<?, ?> getConsumer(Properties properties) {
                return KafkaFeedConsumer.create(clients, properties);
            }

            @Override
            public String getBrokers(KafkaConfiguration configuration) {
                return clients.configuredBrokers();
            }
        });
        super.start(processor);
    }

    /** Asks for the ends of the topics, because a consumer that is cut off from its brokers polls without an error. */
    @Override
    public void probe() {
        try {
            KafkaTopics topics = new KafkaTopics(clients.brokers());
            topics.positions(topics.names(KafkaAddress.of(uri, null)), OffsetSpec.latest());
        } finally {
            if (closed) {
                // The probe may have created its client after the source was closed.
                clients.brokers().close();
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        super.close();
        clients.brokers().close();
    }

    @Override
    public List<SourceRecord> read(Exchange batch, int maxBytes) {
        return messages(batch)
                .map(message -> new SourceRecord(
                        KafkaRecords.partitionName(commitHandle(message).getPartition()) + ":"
                                + commitHandle(message).getRecordOffset(),
                        KafkaRecords.toRawRecord(
                                (Headers) message.getHeader(headersHeader),
                                (byte[]) message.getHeader(keyHeader),
                                (byte[]) message.getBody())))
                .toList();
    }

    /** Camel's consumer threads stop for good on some errors, such as a refused password. */
    @Override
    public void check() {
        for (TaskHealthState task : ((KafkaConsumer) requireNonNull(consumer())).healthStates()) {
            // A task is also not recoverable before it has created its first consumer, which gives it a client id.
            if (task.isTerminated() || (task.getClientId() != null && !task.isRecoverable())) {
                throw new IllegalStateException("the Kafka consumer has stopped after an error", task.getLastError());
            }
        }
    }

    @Override
    public boolean acknowledgesInPlace() {
        return true;
    }

    /** Commits the last offset of every partition. The batch's own commit handle would commit only its last record's partition. */
    @Override
    public void acknowledge(Exchange batch) {
        Map<TopicPartition, DefaultKafkaManualCommit> lastByPartition = new HashMap<>();
        messages(batch).map(this::commitHandle).forEach(commit -> lastByPartition.put(commit.getPartition(), commit));
        lastByPartition.values().forEach(DefaultKafkaManualCommit::commit);
    }

    private static Stream<Message> messages(Exchange batch) {
        return ((List<?>) batch.getMessage().getBody()).stream().map(child -> ((Exchange) child).getMessage());
    }

    private DefaultKafkaManualCommit commitHandle(Message message) {
        return (DefaultKafkaManualCommit) message.getHeader(commitHeader);
    }

    /**
     * Looks up a header's name at run time. The names differ between Camel versions, and the compiler would inline one
     * version's constants.
     */
    private static String headerName(String constant) {
        try {
            return (String) KafkaConstants.class.getField(constant).get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("camel-kafka has no KafkaConstants." + constant, e);
        }
    }
}
