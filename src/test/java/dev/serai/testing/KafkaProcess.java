package dev.serai.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.Uuid;

/** The process of one KRaft node, with its configuration, data and output in one folder. */
final class KafkaProcess {
    /** Settings that make tests quick, whatever the number of nodes. */
    private static final String COMMON_SETTINGS = """
            controller.listener.names=CONTROLLER
            auto.create.topics.enable=false
            group.initial.rebalance.delay.ms=0
            log.segment.delete.delay.ms=0
            """;

    private final Path folder;
    private final String classPath;
    private final List<String> jvmOptions;
    private ChildProcess process;

    /** Writes the configuration and formats the storage. */
    KafkaProcess(Path folder, Uuid clusterId, String settings, String classPath, String... jvmOptions) {
        this.folder = folder;
        this.classPath = classPath;
        this.jvmOptions = List.of(jvmOptions);
        try {
            Files.writeString(
                    folder.resolve("server.properties"), COMMON_SETTINGS + "log.dirs=" + logs() + "\n" + settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        startJava("kafka.tools.StorageTool", "format", "--cluster-id=" + clusterId, "--config")
                .awaitSuccess();
    }

    Path logs() {
        return folder.resolve("logs");
    }

    /** Starts the process without waiting for it. */
    ChildProcess start() {
        process = startJava("kafka.Kafka");
        return process;
    }

    ChildProcess process() {
        return process;
    }

    /** Runs a main class whose last argument is the configuration file. */
    private ChildProcess startJava(String... arguments) {
        List<String> all =
                new ArrayList<>(List.of("-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"));
        all.addAll(jvmOptions);
        all.addAll(List.of(arguments));
        all.add(folder.resolve("server.properties").toString());
        return ChildProcess.java(classPath, all, folder.resolve("server.log"));
    }
}
