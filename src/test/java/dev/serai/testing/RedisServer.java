package dev.serai.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.XAddParams;

/** Redis on loopback, with an append-only file that it syncs before each reply. */
public final class RedisServer implements Broker {
    private static RedisServer shared;

    private final int port;
    private final Path folder;
    private final List<String> command;
    private ChildProcess process;

    /** Starts a server. The options are arguments of {@code redis-server}, and override this class's defaults. Its configuration file starts empty. */
    public RedisServer(Path parent, int port, String... options) {
        this.port = port;
        folder = Servers.scratch(parent, "redis");
        command = Stream.concat(
                        Stream.of(
                                Servers.program("redis-server"),
                                emptyConfigFile(),
                                "--bind",
                                "127.0.0.1",
                                "--port",
                                String.valueOf(port),
                                "--dir",
                                folder.toString(),
                                "--save",
                                "",
                                "--appendonly",
                                "yes",
                                "--appendfsync",
                                "always",
                                "--auto-aof-rewrite-percentage",
                                "0"),
                        Stream.of(options))
                .toList();
        start();
    }

    public static synchronized RedisServer shared() {
        if (shared == null) {
            shared = new RedisServer(Servers.HOME, ChildProcess.freePort());
        }
        return shared;
    }

    /** Starts a replica of this server, and waits until the replica has confirmed a write. */
    public RedisServer startReplica(Path parent) {
        try (Jedis client = client()) {
            client.configSet("repl-diskless-sync-delay", "0");
            RedisServer replica = new RedisServer(
                    parent,
                    ChildProcess.freePort(),
                    "--repl-diskless-sync-delay",
                    "0",
                    "--replicaof",
                    "127.0.0.1",
                    String.valueOf(port));
            client.publish("replicated", "");
            await().until(() ->
                    client.info("replication").matches("(?s).*port=" + replica.port + ",state=online,offset=[1-9].*"));
            return replica;
        }
    }

    public int port() {
        return port;
    }

    public String uri() {
        return "spring-redis://127.0.0.1:" + port;
    }

    public Jedis client() {
        return new Jedis("127.0.0.1", port, 60_000);
    }

    /** Sends the signal with this name, such as {@code STOP} or {@code CONT}. */
    public void signal(String name) {
        process.signal(name);
    }

    @Override
    public String createLog(int partitions) {
        return Servers.uniqueName("events");
    }

    @Override
    public EngineSpec engine(String log) {
        return EngineSpec.of(new EndpointUri(uri()), log, false);
    }

    @Override
    public String subscriber(String log) {
        return uri() + "?stream=" + log;
    }

    @Override
    public void write(String log, List<byte[]> records) {
        try (Jedis client = client();
                Pipeline pipeline = client.pipelined()) {
            records.forEach(record -> pipeline.xadd(
                    log.getBytes(UTF_8), XAddParams.xAddParams(), Map.of("body".getBytes(UTF_8), record)));
        }
    }

    @Override
    public void read(String log, Consumer<byte[]> reader) {
        try (Jedis client = client()) {
            for (String from = "-"; from != null; ) {
                List<Object> entries = client.xrange(log.getBytes(UTF_8), from.getBytes(UTF_8), new byte[] {'+'}, 1000);
                from = null;
                for (Object entry : entries) {
                    reader.accept((byte[]) ((List<?>) ((List<?>) entry).get(1)).get(1));
                    from = "(" + new String((byte[]) ((List<?>) entry).get(0), UTF_8);
                }
            }
        }
    }

    @Override
    public void stop() {
        process.close();
    }

    @Override
    public void start() {
        process = new ChildProcess(command, Map.of(), folder.resolve("server.log"))
                .awaitOutput("Ready to accept connections");
    }

    @Override
    public void close() {
        stop();
        Servers.delete(folder);
    }

    private String emptyConfigFile() {
        try {
            return Files.createFile(folder.resolve("redis.conf"))
                    .toAbsolutePath()
                    .toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
