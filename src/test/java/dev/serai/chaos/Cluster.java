package dev.serai.chaos;

import dev.serai.testing.Broker;
import dev.serai.testing.BrokerCluster;
import dev.serai.testing.ChildProcess;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaCluster;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.NatsCluster;
import dev.serai.testing.NatsServer;
import dev.serai.testing.PostgresServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.RedisCluster;
import dev.serai.testing.RedisSentinel;
import dev.serai.testing.RedisServer;
import dev.serai.testing.Servers;
import dev.serai.testing.SqsServer;
import dev.serai.testing.TcpProxy;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The instances of a bus on one engine, with a proxy on each of their connections. The cluster starts its own broker, and uses the
 * shared SQS and PostgreSQL servers.
 */
final class Cluster implements AutoCloseable {
    static final List<String> ENGINES = List.of(
            "local",
            "kafka",
            "kafka-cluster",
            "nats",
            "nats-cluster",
            "redis",
            "redis-sentinel",
            "redis-cluster",
            "kinesis");

    private static final Pattern PORT = Pattern.compile("(?<=127\\.0\\.0\\.1:)\\d+");

    final List<Instance> instances = new ArrayList<>();
    final List<TcpProxy> brokerProxies = new ArrayList<>();
    final TcpProxy sqsProxy = new TcpProxy(SqsServer.shared().port());
    final Resources resources;
    /** The broker is null on {@code local}, and so are {@link #log} and {@link #storeProxy}. */
    final Broker broker;

    final String log;
    final TcpProxy storeProxy;

    private final String deadLetterQueue = Servers.uniqueName("dead-letters");
    private final Path config;

    Cluster(String engine, Path folder, Subscriber subscriber, String... options) throws IOException {
        broker = startBroker(engine, folder);
        log = broker == null ? null : broker.createLog(4);
        storeProxy =
                broker == null ? null : new TcpProxy(PostgresServer.shared().port());
        resources = new Resources(engineResource(), SqsServer.uri(deadLetterQueue, sqsProxy.port()), subscriber);
        config = Yamls.write(folder.resolve("config"), resources.original());
        Map<String, String> environment = new HashMap<>(Map.of("SERAI_NAME", Servers.uniqueName("chaos")));
        if (storeProxy != null) {
            environment.put("SERAI_STORE", PostgresServer.url(storeProxy.port()));
        }
        for (int n = 0; n < (broker == null ? 1 : 2); n++) {
            instances.add(new Instance(folder.resolve("instance-" + n), config, environment, options));
            instances.get(n).start();
            instances.get(n).process().awaitOutput("is ready");
        }
    }

    void edit(String text) {
        Yamls.write(config, text);
    }

    /** Returns the times of the {@code events-lost} faults in the engine's status. */
    Stream<Instant> lossReports() {
        URI engines = instances.get(0).url().resolve("/api/resources/v1/engines");
        String body = Publishers.send(
                        HttpRequest.newBuilder(engines),
                        "Authorization",
                        "Bearer " + Resources.token(Resources.MAIN_NAMESPACE))
                .body();
        return Events.tree(body)
                .at("/items/0/status/faults")
                .valueStream()
                .filter(fault -> fault.path("type").asText().endsWith("events-lost"))
                .map(fault -> Instant.parse(fault.path("time").asText()));
    }

    /** Moves the dead letters that are in the queue now into the history. */
    void collectDeadLetters(History history) {
        for (var message : SqsServer.shared().take(deadLetterQueue)) {
            String subscription = SqsServer.attributes(message).get("subscription");
            if (!Resources.EXTRA.equals(subscription)) {
                history.arrived(subscription, Events.tree(message.body()), true);
            }
        }
    }

    @Override
    public void close() throws IOException {
        instances.forEach(Instance::close);
        for (TcpProxy proxy : Stream.concat(
                        broker instanceof BrokerCluster ? Stream.empty() : brokerProxies.stream(),
                        Stream.of(sqsProxy, storeProxy))
                .filter(Objects::nonNull)
                .toList()) {
            proxy.close();
        }
        Optional.ofNullable(broker).ifPresent(Broker::close);
    }

    private Broker startBroker(String engine, Path folder) throws IOException {
        int port = ChildProcess.freePort();
        return switch (engine) {
            case "local" -> null;
            case "kafka" -> new KafkaServer(folder, port, startProxy(port));
            case "kafka-cluster" -> new KafkaCluster(folder);
            case "nats" -> new NatsServer(folder, port, "-js");
            case "nats-cluster" -> new NatsCluster(folder);
            case "redis" -> new RedisServer(folder, port);
            case "redis-sentinel" -> new RedisSentinel(folder);
            case "redis-cluster" -> new RedisCluster(folder);
            case "kinesis" -> new KinesisServer(folder, port, ChildProcess.freePort());
            default -> throw new IllegalArgumentException("the engines are " + ENGINES);
        };
    }

    /** Returns the Engine resource, with proxies in place of the broker's ports. Kafka already advertises its proxy's port to clients. */
    private String engineResource() {
        if (broker == null) {
            return "";
        }
        String withoutProxies = Yamls.engine(broker, log);
        if (broker instanceof BrokerCluster replicated) {
            brokerProxies.addAll(replicated.clientProxies());
            return withoutProxies;
        }
        return broker instanceof KafkaServer
                ? withoutProxies
                : PORT.matcher(withoutProxies)
                        .replaceAll(port -> String.valueOf(startProxy(Integer.parseInt(port.group()))));
    }

    private int startProxy(int port) {
        try {
            brokerProxies.add(new TcpProxy(port));
            return brokerProxies.get(brokerProxies.size() - 1).port();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
