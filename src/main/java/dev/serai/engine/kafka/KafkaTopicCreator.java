package dev.serai.engine.kafka;

import static dev.serai.engine.kafka.KafkaBrokers.await;
import static java.util.Objects.requireNonNull;

import dev.serai.json.SafeText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates topics with as much of Serai's replication and settings as the cluster allows. It never lowers a default that it can read. */
final class KafkaTopicCreator {
    /**
     * A topic to create.
     *
     * @param partitions empty for the cluster's default
     * @param optional the settings that are left out if the cluster refuses them, starting with the most important
     */
    record Request(
            String name,
            Optional<Integer> partitions,
            Map<String, String> required,
            List<Map.Entry<String, String>> optional) {
        static Request eventTopic(String name) {
            return new Request(name, Optional.empty(), Map.of(), List.of());
        }
    }

    /** What a topic gets unless it asks for something else. A value that the cluster does not reveal is taken as Kafka's own default. */
    private record Defaults(int replicas, int minInSync) {}

    static final int REPLICAS = 3;
    static final int MIN_IN_SYNC = 2;

    private static final Logger LOG = LoggerFactory.getLogger(KafkaTopicCreator.class);
    private static final String OFFSETS_REPLICAS = "offsets.topic.replication.factor";

    private final KafkaBrokers brokers;

    KafkaTopicCreator(KafkaBrokers brokers) {
        this.brokers = brokers;
    }

    /** Returns a setting's value as a number, or Kafka's own default of 1 if the broker does not list the setting. */
    static int count(Config config, String name) {
        ConfigEntry entry = config.get(name);
        return entry == null || entry.value() == null ? 1 : Integer.parseInt(entry.value());
    }

    /** Does nothing if the topic exists. */
    void create(Request topic) {
        try {
            Defaults defaults = defaults(topic);
            // A KRaft controller also places replicas on brokers that are down, so only its refusal shows that the
            // cluster is smaller.
            for (int replicas = REPLICAS; replicas > defaults.replicas(); replicas--) {
                try {
                    create(topic, Optional.of((short) replicas), defaults);
                    return;
                } catch (InvalidReplicationFactorException tooFewBrokers) {
                    requireSmallerCluster(topic.name(), replicas);
                } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException refused) {
                    LOG.info(
                            "Kafka refused {} replicas for the topic {}: {}",
                            replicas,
                            topic.name(),
                            SafeText.of(refused));
                }
            }
            create(topic, Optional.empty(), defaults);
        } catch (TopicExistsException createdByAnotherInstance) {
            // The topic exists, which is all that is needed.
        }
    }

    /** Tries each subset of the optional settings, starting with the best. MSK Serverless accepts none of them. */
    private void create(Request topic, Optional<Short> replicas, Defaults defaults) {
        List<Map.Entry<String, String>> optional = new ArrayList<>(topic.optional());
        // With fewer replicas, this minimum would let the failure of one broker stop all writes.
        if (replicas.map(Short::intValue).orElse(defaults.replicas()) >= REPLICAS
                && defaults.minInSync() < MIN_IN_SYNC) {
            optional.add(0, Map.entry(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, String.valueOf(MIN_IN_SYNC)));
        }
        Collections.reverse(optional);
        for (int subset = (1 << optional.size()) - 1; ; subset--) {
            Map<String, String> settings = new TreeMap<>(topic.required());
            BitSet.valueOf(new long[] {subset}).stream()
                    .mapToObj(optional::get)
                    .forEach(setting -> settings.put(setting.getKey(), setting.getValue()));
            try {
                await(brokers.admin()
                        .createTopics(
                                List.of(new NewTopic(topic.name(), topic.partitions(), replicas).configs(settings)))
                        .all());
                LOG.info(
                        "Created the topic {} with the replication factor {} and the settings {}",
                        topic.name(),
                        replicas.map(String::valueOf).orElse("of the cluster"),
                        settings);
                return;
            } catch (PolicyViolationException | InvalidConfigurationException | InvalidRequestException refused) {
                if (subset == 0) {
                    throw refused;
                }
            }
        }
    }

    /** Asks what the topic would get. A KRaft controller's defaults may differ from those that a broker's settings show. */
    private Defaults defaults(Request topic) {
        CreateTopicsResult trial = brokers.admin()
                .createTopics(
                        List.of(new NewTopic(topic.name(), topic.partitions(), Optional.empty())
                                .configs(topic.required())),
                        new CreateTopicsOptions().validateOnly(true));
        try {
            return new Defaults(
                    await(trial.replicationFactor(topic.name())),
                    count(await(trial.config(topic.name())), TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG));
        } catch (AuthorizationException
                | UnsupportedVersionException
                | PolicyViolationException
                | InvalidConfigurationException
                | InvalidRequestException hidden) {
            return new Defaults(1, 1);
        }
    }

    /**
     * Throws if the cluster is meant to have this many brokers, because a topic keeps its replicas for good. The controller does not count a
     * broker that has never started, nor with ZooKeeper one that is down. Consumer groups need as many brokers as their topic has replicas.
     */
    private void requireSmallerCluster(String topic, int size) {
        ConfigResource broker = new ConfigResource(
                ConfigResource.Type.BROKER, brokers.fetchMembers().get(0).idString());
        int intended;
        try {
            intended = count(
                    requireNonNull(await(brokers.admin()
                                    .describeConfigs(List.of(broker))
                                    .all())
                            .get(broker)),
                    OFFSETS_REPLICAS);
        } catch (AuthorizationException | UnsupportedVersionException | InvalidRequestException hidden) {
            return;
        }
        if (intended >= size) {
            throw new KafkaException("the topic " + topic + " is not created while Kafka has fewer than " + size
                    + " brokers, because its " + OFFSETS_REPLICAS + " is " + intended
                    + ". Start the missing brokers, or create the topic yourself");
        }
    }
}
