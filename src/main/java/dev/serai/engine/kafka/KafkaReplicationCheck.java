package dev.serai.engine.kafka;

import static dev.serai.engine.kafka.KafkaBrokers.await;
import static dev.serai.engine.kafka.KafkaTopicCreator.MIN_IN_SYNC;
import static dev.serai.engine.kafka.KafkaTopicCreator.REPLICAS;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;

/** Finds the topics that are replicated less than Serai would replicate them. */
final class KafkaReplicationCheck {
    private KafkaReplicationCheck() {}

    /** Implements {@link Log#replicationWarnings}. */
    static List<String> warnings(KafkaBrokers brokers, Collection<String> topics) {
        int possible = Math.min(REPLICAS, brokers.maxMembers());
        Map<String, TopicDescription> descriptions =
                new TreeMap<>(await(brokers.admin().describeTopics(topics).allTopicNames()));
        Map<ConfigResource, KafkaFuture<Config>> configs = brokers.admin()
                .describeConfigs(topics.stream().map(KafkaTopics::resource).toList())
                .values();
        List<String> warnings = new ArrayList<>();
        descriptions.forEach((topic, description) -> {
            int replicas = description.partitions().stream()
                    .mapToInt(partition -> partition.replicas().size())
                    .min()
                    .orElse(0);
            if (replicas < possible) {
                warnings.add("The topic " + topic + " has " + replicas + (replicas == 1 ? " replica" : " replicas")
                        + ", and the cluster allows " + possible + ". Add replicas with kafka-reassign-partitions.sh.");
            } else if (replicas >= REPLICAS) {
                checkMinInSync(topic, requireNonNull(configs.get(KafkaTopics.resource(topic))))
                        .ifPresent(warnings::add);
            }
        });
        return warnings;
    }

    private static Optional<String> checkMinInSync(String topic, KafkaFuture<Config> config) {
        ConfigEntry minimum;
        try {
            minimum = await(config).get(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG);
        } catch (AuthorizationException denied) {
            return Optional.of("The min.insync.replicas of the topic " + topic
                    + " is unknown. Allow Serai DescribeConfigs on the topic.");
        }
        // A service that has no such setting decides by itself when a write is safe.
        return minimum == null || minimum.value() == null || Integer.parseInt(minimum.value()) >= MIN_IN_SYNC
                ? Optional.empty()
                : Optional.of("The topic " + topic + " has min.insync.replicas=" + minimum.value()
                        + ", so Kafka may confirm a record that only one broker has. Set it to " + MIN_IN_SYNC
                        + " with kafka-configs.sh.");
    }
}
