package dev.serai.engine.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.engine.UnusableEngineException;
import dev.serai.json.SafeText;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Implements compare-and-set on one partition of a compacted topic. A record's value is the entry's version, a space and the
 * text. The order of the log resolves conflicts: the first record that claims a version of a key wins. A writer reads up to
 * its own record to learn whether that record won.
 *
 * <p>Compaction keeps a key's last record, which may be a losing record. A reader that finds a losing record last therefore
 * writes the winning record again, and the topic's compaction lag leaves time for that. Where the cluster allows no such lag, that time lasts until the
 * active segment is rolled, because Kafka never compacts that segment.
 *
 * <p>If the topic loses records, as after an unclean election, a reader writes the entries that it had read from them again. They win
 * against every older version, so the state does not go back while any instance runs.
 */
final class KafkaStateStore implements StateStore, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaStateStore.class);

    /** The settings of a new state topic that the cluster may refuse, starting with the most important. */
    private static final List<Map.Entry<String, String>> OPTIONAL_SETTINGS = List.of(
            Map.entry(
                    TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG,
                    String.valueOf(Duration.ofMinutes(10).toMillis())),
            Map.entry(
                    TopicConfig.SEGMENT_MS_CONFIG,
                    String.valueOf(Duration.ofMinutes(30).toMillis())));

    private final TopicPartition partition;

    private final PollSizeLimiter pollSizeLimiter = new PollSizeLimiter();
    private final KafkaClients clients;
    private final Map<String, Entry> entries = new HashMap<>();

    /** The keys whose last record in the topic is not their winning record. */
    private final Set<String> keysToRewrite = new HashSet<>();

    /** The entries that were read before the topic lost records, until the topic has them or later versions again. */
    private final Map<String, Entry> entriesToRestore = new HashMap<>();

    private final LazyProducer producer;
    private Consumer<byte[], byte[]> consumer;
    private long connectedAt = System.nanoTime();
    private boolean closed;

    /** The offset after the last record that was applied, with that record's leader epoch. It is null at the topic's beginning. */
    private @Nullable OffsetAndMetadata next;

    private KafkaStateStore(String topic, KafkaClients clients) {
        this.partition = new TopicPartition(topic, 0);
        this.clients = clients;
        this.producer = new LazyProducer(clients, null, created -> {});
        this.consumer = clients.standaloneConsumer(pollSizeLimiter);
        seekToNext();
    }

    static KafkaStateStore open(String topic, KafkaTopics topics, KafkaClients clients) {
        topics.createIfMissing(new KafkaTopicCreator.Request(
                topic,
                Optional.of(1),
                Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT),
                OPTIONAL_SETTINGS));
        if (topics.hasDeletePolicy(topic)) {
            throw new UnusableEngineException("the topic " + topic
                    + " would delete the subscriptions' positions; set its cleanup.policy to compact");
        }
        return new KafkaStateStore(topic, clients);
    }

    @Override
    public synchronized Map<String, Entry> read(String prefix) {
        reconnectIfBrokerLeft();
        long end = requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
        restartIfPast(end);
        readUntil(end);
        Map<String, Entry> found = new HashMap<>(entries);
        found.keySet().removeIf(key -> !key.startsWith(prefix));
        return found;
    }

    @Override
    public synchronized Set<String> write(Map<String, Entry> changes) {
        Map<String, Entry> claims = new HashMap<>();
        changes.forEach((key, entry) -> {
            if (entry.version()
                    >= Math.max(
                            version(key),
                            entriesToRestore.getOrDefault(key, Entry.ABSENT).version())) {
                claims.put(key, entry.withNextVersion());
            }
        });
        Map<Long, String> keyByOffset = send(claims);
        if (keyByOffset.isEmpty()) {
            return Set.of();
        }
        reconnectIfBrokerLeft();
        restartIfPast(Collections.min(keyByOffset.keySet()));
        keyByOffset.keySet().retainAll(readUntil(Collections.max(keyByOffset.keySet()) + 1));
        return Set.copyOf(keyByOffset.values());
    }

    @Override
    public synchronized void close() {
        closed = true;
        consumer.close(Duration.ZERO);
        producer.close(Duration.ZERO);
    }

    /** Replaces a consumer that may depend on a broker which has {@linkplain KafkaBrokers left the cluster}. */
    private void reconnectIfBrokerLeft() {
        if (!closed && clients.brokers().hasOneLeftSince(connectedAt)) {
            long now = System.nanoTime();
            Consumer<byte[], byte[]> replaced = consumer;
            consumer = clients.standaloneConsumer(pollSizeLimiter);
            connectedAt = now;
            seekToNext();
            replaced.close(Duration.ZERO);
        }
    }

    private void seekToNext() {
        consumer.assign(List.of(partition));
        if (next == null) {
            consumer.seekToBeginning(List.of(partition));
        } else {
            consumer.seek(partition, next);
        }
    }

    private long version(String key) {
        Entry entry = entries.get(key);
        return entry == null ? 0 : entry.version();
    }

    /** Applies the records before {@code end}, rewrites the keys that end in a losing record, and returns the winners' offsets. */
    private Set<Long> readUntil(long end) {
        Set<Long> winners = new HashSet<>();
        long deadline = System.nanoTime() + Log.TIMEOUT.toNanos();
        while (restartingIfTruncated(() -> consumer.position(partition)) < end) {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("no records came from " + partition.topic());
            }
            for (ConsumerRecord<byte[], byte[]> record : poll()) {
                deadline = System.nanoTime() + Log.TIMEOUT.toNanos();
                next = new OffsetAndMetadata(record.offset() + 1, record.leaderEpoch(), "");
                if (apply(record)) {
                    winners.add(record.offset());
                }
            }
            reconnectIfBrokerLeft();
        }
        send(keysToRewrite.stream().collect(Collectors.toMap(key -> key, key -> requireNonNull(entries.get(key)))));
        keysToRewrite.clear();
        restoreLostEntries();
        return winners;
    }

    private void restoreLostEntries() {
        entriesToRestore.entrySet().removeIf(lost -> lost.getValue().version() <= version(lost.getKey()));
        if (!entriesToRestore.isEmpty()) {
            LOG.warn(
                    "The topic {} has lost records, so Serai writes {} of its entries again",
                    partition.topic(),
                    entriesToRestore.size());
            readUntil(Collections.max(send(entriesToRestore).keySet()) + 1);
        }
    }

    private Iterable<ConsumerRecord<byte[], byte[]>> poll() {
        return restartingIfTruncated(() -> pollSizeLimiter.poll(consumer, Duration.ofMillis(100)));
    }

    /** Reads the topic anew if the consumer has passed an offset that it cannot have read yet, because the topic has then lost records. */
    private void restartIfPast(long offset) {
        if (restartingIfTruncated(() -> consumer.position(partition)) > offset) {
            restart();
        }
    }

    private <T> T restartingIfTruncated(Supplier<T> call) {
        try {
            return call.get();
        } catch (OffsetOutOfRangeException truncated) {
            restart();
            throw truncated;
        }
    }

    private void restart() {
        entries.forEach((key, entry) ->
                entriesToRestore.merge(key, entry, BinaryOperator.maxBy(Comparator.comparingLong(Entry::version))));
        entries.clear();
        keysToRewrite.clear();
        next = null;
        seekToNext();
    }

    /** Applies a record to the entries, and returns whether the record won its version. */
    private boolean apply(ConsumerRecord<byte[], byte[]> record) {
        String key = new String(record.key(), UTF_8);
        if (record.value() == null) {
            entries.remove(key);
            entriesToRestore.remove(key);
            keysToRewrite.remove(key);
            return false;
        }
        Entry entry;
        try {
            entry = Entry.decode(new String(record.value(), UTF_8));
        } catch (NumberFormatException | IndexOutOfBoundsException foreign) {
            // A value without a version never wins. Throwing here would lose the remaining records of this poll.
            if (entries.containsKey(key)) {
                keysToRewrite.add(key);
            }
            return false;
        }
        boolean wins = entry.version() > version(key);
        if (wins) {
            entries.put(key, entry);
        }
        if (entry.equals(entries.get(key))) {
            keysToRewrite.remove(key);
        } else {
            keysToRewrite.add(key);
        }
        return wins;
    }

    /** Writes the entries, and returns their keys by the offsets at which Kafka stored them. */
    private Map<Long, String> send(Map<String, Entry> records) {
        Map<Long, String> keyByOffset = new HashMap<>();
        try {
            producer.closeIfBrokerLeft();
            Map<String, Future<RecordMetadata>> sent = new HashMap<>();
            for (Map.Entry<String, Entry> record : records.entrySet()) {
                byte[] key = record.getKey().getBytes(UTF_8);
                byte[] value = record.getValue().encode().getBytes(UTF_8);
                sent.put(
                        record.getKey(),
                        producer.sendOrFailFast(new ProducerRecord<>(partition.topic(), 0, key, value)));
            }
            if (!sent.isEmpty()) {
                producer.get().flush();
            }
            for (Map.Entry<String, Future<RecordMetadata>> record : sent.entrySet()) {
                keyByOffset.put(record.getValue().get().offset(), record.getKey());
            }
            return keyByOffset;
        } catch (ExecutionException | InterruptedException | KafkaException e) {
            producer.close(Duration.ZERO);
            throw new KafkaException("state was not written to " + partition.topic() + ": " + SafeText.of(e), e);
        }
    }
}
