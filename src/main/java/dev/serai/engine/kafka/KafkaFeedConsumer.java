package dev.serai.engine.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.Log;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wraps the Kafka consumer that Camel runs for a feed, so that the feed skips no record unnoticed. Camel commits offsets without their
 * leader epochs, and the client can detect a truncation at a committed offset only by that epoch. With a reset policy, the client also moves
 * an invalid position without an error, and with {@code latest} it moves it past unread records.
 *
 * <p>It is a dynamic proxy, because the methods of {@link Consumer} differ between Kafka versions. When a poll throws, Camel drops its
 * unfinished batch and resumes from the committed offsets with a new consumer. For one thread.
 */
final class KafkaFeedConsumer implements InvocationHandler {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaFeedConsumer.class);

    private final long createdAt = System.nanoTime();
    private final Consumer<byte[], byte[]> consumer;
    private final KafkaBrokers brokers;
    private final KafkaTopicWatch topicWatch;
    private final String group;
    private final String resetPolicy;

    /** For each partition, the leader epochs of the uncommitted records, by the offset from which each applies. */
    private final Map<TopicPartition, NavigableMap<Long, Optional<Integer>>> epochs = new HashMap<>();

    /** The partitions that start at their ends, until that start is committed. */
    private final Set<TopicPartition> uncommittedStarts = new HashSet<>();

    private KafkaFeedConsumer(KafkaClients clients, Properties properties) {
        this.consumer = clients.feedConsumer(properties);
        this.brokers = clients.brokers();
        this.topicWatch = new KafkaTopicWatch(new KafkaTopics(brokers));
        this.group = String.valueOf(properties.get(ConsumerConfig.GROUP_ID_CONFIG));
        this.resetPolicy = String.valueOf(properties.get(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG));
    }

    static Consumer<?, ?> create(KafkaClients clients, Properties properties) {
        try {
            clients.brokers().fetchMembers();
        } catch (KafkaException unavailable) {
            LOG.debug("The feed's consumer starts from the configured brokers", unavailable);
        }
        return (Consumer<?, ?>) Proxy.newProxyInstance(
                Consumer.class.getClassLoader(),
                new Class<?>[] {Consumer.class},
                new KafkaFeedConsumer(clients, properties));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        Object first = arguments == null ? null : arguments[0];
        if (method.getName().equals("poll") && first instanceof Duration wait) {
            return poll(wait);
        }
        if (method.getName().equals("commitSync") && first instanceof Map<?, ?> offsets) {
            requireNonNull(arguments)[0] = withEpochs(offsets);
        }
        try {
            return method.invoke(consumer, arguments);
        } catch (InvocationTargetException e) {
            throw requireNonNullElse(e.getCause(), e);
        }
    }

    private ConsumerRecords<byte[], byte[]> poll(Duration wait) {
        if (brokers.hasOneLeftSince(createdAt)) {
            throw new KafkaException("a broker has left the Kafka cluster, so the consumer connects anew");
        }
        topicWatch.takeRecreated(consumer.assignment()).forEach(this::readFromBeginning);
        ConsumerRecords<byte[], byte[]> records;
        try {
            records = consumer.poll(wait);
        } catch (NoOffsetForPartitionException e) {
            start(e);
            return ConsumerRecords.empty();
        } catch (OffsetOutOfRangeException e) {
            resume(e);
            return ConsumerRecords.empty();
        }
        records.partitions().forEach(partition -> noteEpochs(partition, records.records(partition)));
        uncommittedStarts.removeIf(partition ->
                !consumer.assignment().contains(partition) || commitStart(partition, records.records(partition)));
        return records;
    }

    /** Applies {@code autoOffsetReset} to the partitions in which the group has no offset. */
    private void start(NoOffsetForPartitionException missing) {
        if (resetPolicy.equalsIgnoreCase("none")) {
            throw missing;
        }
        if (resetPolicy.equalsIgnoreCase("latest")) {
            LOG.warn(
                    "The group {} has no offset in {}, and skips the records there because of autoOffsetReset=latest",
                    group,
                    missing.partitions());
            consumer.seekToEnd(missing.partitions());
            uncommittedStarts.addAll(missing.partitions());
        } else {
            consumer.seekToBeginning(missing.partitions());
        }
    }

    /** Returns false if the start is not known yet. Without this commit, a restart before the first record would start at a later end. */
    private boolean commitStart(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> polled) {
        long start;
        try {
            start = polled.isEmpty()
                    ? consumer.position(partition, Duration.ZERO)
                    : polled.get(0).offset();
        } catch (TimeoutException notYet) {
            return false;
        }
        consumer.commitSync(Map.of(partition, new OffsetAndMetadata(start)), Log.TIMEOUT);
        return true;
    }

    /** Moves each invalid position back to where the logs diverge, or to the partition's beginning if that is unknown. */
    private void resume(OffsetOutOfRangeException invalid) {
        Map<TopicPartition, OffsetAndMetadata> divergent =
                invalid instanceof LogTruncationException truncation ? truncation.divergentOffsets() : Map.of();
        // Camel's unfinished batch may hold lost records, whose offsets must not be committed in the new log.
        if (divergent.keySet().stream().anyMatch(epochs::containsKey)) {
            LOG.error(
                    "The group {} may have lost events, because Kafka has lost the records from {} on",
                    group,
                    divergent);
            throw invalid;
        }
        invalid.offsetOutOfRangePartitions().forEach((partition, offset) -> {
            OffsetAndMetadata shared = divergent.get(partition);
            LOG.error(
                    "The group {} may have lost events, because Kafka has deleted or lost records of {} at its offset {}. It resumes at {}.",
                    group,
                    partition,
                    offset,
                    shared == null ? "the partition's beginning" : shared.offset());
            if (shared == null) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                consumer.seek(partition, shared);
            }
        });
    }

    private void readFromBeginning(String topic) {
        LOG.error(
                "The group {} may have lost events, because the topic {} was recreated. It reads the new topic from its beginning.",
                group,
                topic);
        consumer.assignment().stream()
                .filter(partition -> partition.topic().equals(topic))
                .forEach(partition -> consumer.seekToBeginning(List.of(partition)));
    }

    private void noteEpochs(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        NavigableMap<Long, Optional<Integer>> starts = epochs.computeIfAbsent(partition, unused -> new TreeMap<>());
        starts.tailMap(records.get(0).offset()).clear();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (starts.isEmpty()
                    || !requireNonNull(starts.get(starts.lastKey())).equals(record.leaderEpoch())) {
                starts.put(record.offset(), record.leaderEpoch());
            }
        }
    }

    /** Adds to each offset the leader epoch of the record before it. */
    private Map<TopicPartition, OffsetAndMetadata> withEpochs(Map<?, ?> offsets) {
        Map<TopicPartition, OffsetAndMetadata> result = new HashMap<>();
        offsets.forEach((partition, value) -> {
            long offset = ((OffsetAndMetadata) value).offset();
            NavigableMap<Long, Optional<Integer>> starts =
                    epochs.getOrDefault((TopicPartition) partition, new TreeMap<>());
            Map.Entry<Long, Optional<Integer>> epoch = starts.lowerEntry(offset);
            if (epoch != null) {
                starts.headMap(epoch.getKey()).clear();
            }
            result.put(
                    (TopicPartition) partition,
                    new OffsetAndMetadata(offset, epoch == null ? Optional.empty() : epoch.getValue(), ""));
        });
        return result;
    }
}
