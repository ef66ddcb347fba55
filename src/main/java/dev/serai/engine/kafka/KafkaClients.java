package dev.serai.engine.kafka;

import static dev.serai.engine.Log.TIMEOUT;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.LogConsumer;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.component.kafka.DefaultKafkaClientFactory;
import org.apache.camel.component.kafka.KafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Creates Kafka clients from a {@code kafka:} endpoint. The options that prevent the loss of events are fixed. Serai's own
 * tuning applies wherever the endpoint leaves an option at Camel's default.
 */
final class KafkaClients {

    private final KafkaEndpoint endpoint;
    private final KafkaClientFactory factory;
    private final KafkaBrokers brokers = new KafkaBrokers(this::admin);

    KafkaClients(EndpointUri uri, CamelContext context) {
        this.endpoint = requireBrokers(uri.withPath("serai").create(context));
        this.factory = Stream.of(
                        endpoint.getKafkaClientFactory(),
                        endpoint.getComponent().getKafkaClientFactory())
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(DefaultKafkaClientFactory::new);
    }

    static KafkaEndpoint requireBrokers(Endpoint endpoint) {
        KafkaEndpoint kafka = (KafkaEndpoint) endpoint;
        if (kafka.getServiceUrl() == null) {
            throw new IllegalArgumentException("names no server; write it like kafka:orders?brokers=127.0.0.1:9092");
        }
        return kafka;
    }

    KafkaBrokers brokers() {
        return brokers;
    }

    String configuredBrokers() {
        return factory.getBrokers(endpoint.getConfiguration());
    }

    /** Returns whether the producers choose a record's partition by Kafka's own hash of its key. */
    boolean usesDefaultPartitioner() {
        Properties properties = endpoint.getConfiguration().createProducerProperties();
        return !properties.containsKey(ProducerConfig.PARTITIONER_CLASS_CONFIG)
                && !Boolean.parseBoolean(String.valueOf(properties.get(ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG)));
    }

    /** Returns a consumer for Camel to run, with Camel's properties. It throws where it would otherwise reset its position. */
    Consumer<byte[], byte[]> feedConsumer(Properties camelProperties) {
        Properties properties = new Properties();
        properties.putAll(camelProperties);
        properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        return consumer(properties);
    }

    /** Returns a consumer in the consumer group that shares the partitions. */
    Consumer<byte[], byte[]> groupConsumer(String group, PollSizeLimiter pollSizeLimiter) {
        Properties properties = consumerProperties(Map.of(
                ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                (int) LogConsumer.LEASE.toMillis(),
                ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                1000,
                // A long poll on an idle partition stalls every partition of that broker that still has records
                // buffered. Returning all fetched records at once keeps the buffer empty, so that each fetch includes
                // every partition.
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                Integer.MAX_VALUE,
                // This limit applies to each broker. Together, the fetches from a small cluster stay within the limit
                // of PollSizeLimiter.
                ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                2 << 20,
                // New partitions are found only when metadata is refreshed.
                ConsumerConfig.METADATA_MAX_AGE_CONFIG,
                5000,
                ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
                CooperativeStickyAssignor.class.getName()));
        properties.put(ConsumerConfig.GROUP_ID_CONFIG, group);
        pollSizeLimiter.installIn(properties);
        return consumer(properties);
    }

    /** Returns the time for which the group coordinator keeps a member that it does not hear from. */
    Duration sessionTimeout() {
        String name = ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG;
        return Duration.ofMillis(longProperty(consumerProperties(Map.of(name, LogConsumer.LEASE.toMillis())), name));
    }

    /** Returns a consumer outside any group. It does not long-poll, because it is only asked for records that exist. */
    Consumer<byte[], byte[]> standaloneConsumer(PollSizeLimiter pollSizeLimiter) {
        return standaloneConsumer(pollSizeLimiter, Duration.ofMillis(5));
    }

    /** Returns a consumer outside any group, whose fetches the broker may take {@code fetchWait} to answer. */
    Consumer<byte[], byte[]> standaloneConsumer(PollSizeLimiter pollSizeLimiter, Duration fetchWait) {
        Properties properties = consumerProperties(Map.of(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2000));
        properties.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, (int) fetchWait.toMillis());
        properties.put(ConsumerConfig.FETCH_MIN_BYTES_CONFIG, 1);
        properties.remove(ConsumerConfig.GROUP_ID_CONFIG);
        properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        pollSizeLimiter.installIn(properties);
        return consumer(properties);
    }

    @SuppressWarnings("unchecked")
    Producer<byte[], byte[]> producer(@Nullable String transactionalId) {
        Properties properties = properties(
                KafkaConfiguration::createProducerProperties,
                Map.of(
                        // Every group of sends is flushed, so lingering only keeps a group's first record from being
                        // sent alone.
                        ProducerConfig.LINGER_MS_CONFIG,
                        5,
                        ProducerConfig.BATCH_SIZE_CONFIG,
                        64 << 10,
                        ProducerConfig.MAX_BLOCK_MS_CONFIG,
                        (int) TIMEOUT.toMillis(),
                        ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG,
                        (int) TIMEOUT.toMillis() / 2,
                        // The topic's own limit decides what is too large.
                        ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                        16 << 20));
        long minDeliveryTimeout = longProperty(properties, ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG)
                + longProperty(properties, ProducerConfig.LINGER_MS_CONFIG);
        overrideDefaults(
                properties,
                new KafkaConfiguration().createProducerProperties(),
                Map.of(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, (int)
                        Math.max(TIMEOUT.toMillis(), minDeliveryTimeout)));
        properties.putIfAbsent("enable.metrics.push", false);
        properties.put(ProducerConfig.ACKS_CONFIG, "all");
        properties.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
        properties.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        properties.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
        properties.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
        if (transactionalId != null) {
            properties.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId);
            // A transaction that a killed instance left open hides all later records until it times out.
            properties.putIfAbsent(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, (int) TIMEOUT.toMillis());
        }
        startFromMembers(properties);
        return factory.getProducer(properties);
    }

    private Admin admin() {
        Properties properties = properties(
                KafkaConfiguration::createConsumerProperties,
                Map.of(ConsumerConfig.METADATA_MAX_AGE_CONFIG, (int) KafkaBrokers.REFRESH_INTERVAL.toMillis()));
        properties.put(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis() / 2);
        properties.put(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
        return Admin.create(properties);
    }

    private Properties consumerProperties(Map<String, Object> tuning) {
        Properties properties = properties(KafkaConfiguration::createConsumerProperties, tuning);
        properties.putIfAbsent(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        properties.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        properties.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        properties.put(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);

        return properties;
    }

    @SuppressWarnings("unchecked")
    private Consumer<byte[], byte[]> consumer(Properties properties) {
        // A request to a broker that hangs holds up the consumer until this time-out.
        overrideDefaults(
                properties,
                new KafkaConfiguration().createConsumerProperties(),
                Map.of(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG, (int)
                        (TIMEOUT.toMillis() + longProperty(properties, ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG))));
        startFromMembers(properties);
        return factory.getConsumer(properties);
    }

    private void startFromMembers(Properties properties) {
        brokers.bootstrapServers()
                .ifPresent(servers -> properties.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, servers));
    }

    private Properties properties(Function<KafkaConfiguration, Properties> toProperties, Map<String, Object> tuning) {
        Properties properties = toProperties.apply(endpoint.getConfiguration());
        Properties camelDefaults = toProperties.apply(new KafkaConfiguration());
        overrideDefaults(properties, camelDefaults, tuning);
        // With Camel's 64 KiB, one fetch would take many socket reads. With -1, the operating system sizes the buffer.
        overrideDefaults(properties, camelDefaults, Map.of(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1));
        properties.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, configuredBrokers());
        properties.putIfAbsent(ConsumerConfig.SOCKET_CONNECTION_SETUP_TIMEOUT_MAX_MS_CONFIG, TIMEOUT.toMillis());
        endpoint.updateClassProperties(properties);
        return properties;
    }

    /** Applies each tuned value whose property the user has left at Camel's default. */
    private static void overrideDefaults(Properties properties, Properties camelDefaults, Map<String, Object> tuning) {
        tuning.forEach((name, value) -> {
            if (Objects.equals(properties.get(name), camelDefaults.get(name))) {
                properties.put(name, value);
            }
        });
    }

    private static long longProperty(Properties properties, String name) {
        return Long.parseLong(String.valueOf(properties.get(name)));
    }
}
