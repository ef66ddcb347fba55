package dev.serai.testing;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** One Apache Kafka node on loopback. */
public final class KafkaServer extends KafkaBroker {
    private static KafkaServer shared;

    private final int port;
    private final int advertisedPort;
    private final Path folder;
    private final KafkaProcess node;

    public KafkaServer(Path parent, int port) {
        this(parent, port, port);
    }

    /** Starts a node that listens on {@code port} and tells its clients to connect to {@code advertisedPort}, such as that of a proxy. */
    public KafkaServer(Path parent, int port, int advertisedPort) {
        this(parent, port, advertisedPort, null);
    }

    /** Starts a node that creates only the topics that {@code policy}, a class of the tests, allows. */
    public KafkaServer(Path parent, int port, int advertisedPort, Class<? extends CreateTopicPolicy> policy) {
        String classPath = Servers.classPath("kafka")
                + (policy == null
                        ? ""
                        : File.pathSeparator
                                + policy.getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .getPath());
        this.port = port;
        this.advertisedPort = advertisedPort;
        folder = Servers.scratch(parent, "kafka");
        int controllerPort = ChildProcess.freePort();
        String settings = """
                process.roles=broker,controller
                node.id=1
                controller.quorum.voters=1@127.0.0.1:%2$d
                listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
                advertised.listeners=PLAINTEXT://127.0.0.1:%3$d
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                transaction.state.log.num.partitions=1
                """.formatted(port, controllerPort, advertisedPort)
                + (policy == null ? "" : "create.topic.policy.class.name=" + policy.getName());
        node = new KafkaProcess(folder, Uuid.randomUuid(), settings, classPath, "-Xmx1g");
        start();
    }

    /** Returns the server that tests share, which lives until the JVM exits. A test must leave it running. */
    public static synchronized KafkaServer shared() {
        if (shared == null) {
            shared = new KafkaServer(Servers.HOME, ChildProcess.freePort());
        }
        return shared;
    }

    @Override
    public String brokers() {
        return "127.0.0.1:" + advertisedPort;
    }

    @Override
    public void start() {
        node.start().awaitPort(port);
        try (Admin admin = admin()) {
            await().atMost(Duration.ofSeconds(60))
                    .ignoreExceptions()
                    .until(() -> !admin.describeCluster().nodes().get().isEmpty());
        }
    }

    @Override
    public void stop() {
        node.process().stop();
        node.process().close();
    }

    @Override
    public void kill() {
        node.process().close();
    }

    @Override
    public String createLog(int partitions) {
        return create(new NewTopic(Servers.uniqueName("events"), partitions, (short) 1));
    }

    /** Cuts the first partition of a topic to its first record batches, as an unclean leader election does. The node must be stopped. */
    public void truncate(String topic, int batches) throws IOException {
        Path partition = node.logs().resolve(topic + "-0");
        String segment = "0".repeat(20);
        try (RandomAccessFile file =
                new RandomAccessFile(partition.resolve(segment + ".log").toFile(), "rw")) {
            for (int batch = 0; batch < batches; batch++) {
                // A batch starts with its first offset and the length of its rest.
                file.readLong();
                file.skipBytes(file.readInt());
            }
            file.setLength(file.getFilePointer());
        }
        Files.delete(partition.resolve(segment + ".index"));
        Files.delete(partition.resolve(segment + ".timeindex"));
    }

    @Override
    public void close() {
        node.process().close();
        Servers.delete(folder);
    }
}
