package dev.serai.testing;

import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.JetStream;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamOptions;
import io.nats.client.JetStreamSubscription;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.PullSubscribeOptions;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ClusterInfo;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** What a NATS server and a NATS cluster have in common. A log is a stream with one subject of the same name. */
public abstract class NatsBroker implements Broker {
    @FunctionalInterface
    public interface Work {
        void run(Connection client) throws Exception;
    }

    /** Returns the value of an address's {@code servers} option. */
    abstract String servers();

    /** Returns the client port of a server that has no fault. */
    abstract int healthyPort();

    public String uri(String subject) {
        return "nats:" + subject + "?servers=" + servers();
    }

    /** Runs the action on a new connection, and then flushes and closes that connection. */
    public void call(Work action) {
        try {
            Connection client = Nats.connect(Options.builder()
                    .server("nats://127.0.0.1:" + healthyPort())
                    .connectionTimeout(Duration.ofSeconds(10))
                    .errorListener(new ErrorListener() {})
                    .build());
            try {
                action.run(client);
                client.flush(Duration.ofSeconds(30));
            } finally {
                client.close();
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public String createStream(UnaryOperator<StreamConfiguration.Builder> settings) {
        String name = Servers.uniqueName("events");
        addStream(name, settings);
        return name;
    }

    public void addStream(String name, UnaryOperator<StreamConfiguration.Builder> settings) {
        call(client -> client.jetStreamManagement()
                .addStream(settings.apply(streamSettings(name)).build()));
    }

    @Override
    public EngineSpec engine(String log) {
        return EngineSpec.of(new EndpointUri(uri(log)), log, false);
    }

    @Override
    public String subscriber(String log) {
        return uri(log) + "&jetstreamEnabled=true";
    }

    @Override
    public void write(String subject, List<byte[]> records) {
        call(client -> {
            JetStream stream = client.jetStream();
            records.stream()
                    .map(record -> stream.publishAsync(subject, record))
                    .toList()
                    .forEach(CompletableFuture::join);
        });
    }

    /** Reads the streams of all the log's partitions. */
    @Override
    public void read(String log, Consumer<byte[]> reader) {
        call(client -> {
            for (String stream : client.jetStreamManagement().getStreamNames()) {
                if (stream.equals(log) || stream.startsWith(log + "-partition-")) {
                    ConsumerInfo consumer = createConsumerOnLeader(impatientManagement(client), stream);
                    JetStreamSubscription subscription = client.jetStream()
                            .subscribe(null, PullSubscribeOptions.fastBind(stream, consumer.getName()));
                    for (long read = 0; read < consumer.getNumPending(); read++) {
                        if (read % 1000 == 0) {
                            subscription.pull(read == 0 ? 2000 : 1000);
                        }
                        reader.accept(
                                subscription.nextMessage(Duration.ofSeconds(30)).getData());
                    }
                }
            }
        });
    }

    static StreamConfiguration.Builder streamSettings(String name) {
        return StreamConfiguration.builder().name(name).subjects(name);
    }

    /** Returns a client for requests that the caller repeats, because a cluster with a fault leaves some unanswered. */
    static JetStreamManagement impatientManagement(Connection client) throws IOException {
        return client.jetStreamManagement(
                JetStreamOptions.builder().requestTimeout(Duration.ofSeconds(1)).build());
    }

    /** A cluster places a consumer on a random replica, which may be behind. */
    private static ConsumerInfo createConsumerOnLeader(JetStreamManagement streams, String stream) {
        ConsumerConfiguration settings = ConsumerConfiguration.builder()
                .ackPolicy(AckPolicy.None)
                .inactiveThreshold(Duration.ofSeconds(30))
                .build();
        Callable<ConsumerInfo> attempt = () -> {
            ConsumerInfo consumer = streams.addOrUpdateConsumer(stream, settings);
            ClusterInfo host = consumer.getClusterInfo();
            return host == null
                            || host.getLeader()
                                    .equals(streams.getStreamInfo(stream)
                                            .getClusterInfo()
                                            .getLeader())
                    ? consumer
                    : null;
        };
        return await().atMost(Duration.ofMinutes(2))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(attempt, Objects::nonNull);
    }
}
