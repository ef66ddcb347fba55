package dev.serai.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One NATS server on loopback. */
public final class NatsServer extends NatsBroker {
    private static NatsServer shared;

    private final int port;
    private final Path folder;
    private final List<String> command;
    private ChildProcess process;

    /** Starts a server, which has JetStream if the options include {@code -js}. */
    public NatsServer(Path parent, int port, String... options) {
        this.port = port;
        folder = Servers.scratch(parent, "nats");
        command = Stream.concat(
                        Stream.of(
                                Servers.program("nats-server"),
                                "-a",
                                "127.0.0.1",
                                "-p",
                                String.valueOf(port),
                                "-sd",
                                folder.toString()),
                        Stream.of(options))
                .toList();
        start();
    }

    public static synchronized NatsServer shared() {
        if (shared == null) {
            shared = new NatsServer(Servers.HOME, ChildProcess.freePort(), "-js");
        }
        return shared;
    }

    public int port() {
        return port;
    }

    /** Publishes a message with a header block that the Java client would refuse. Each character of the arguments is sent as one byte. */
    public void publishRaw(String subject, String headerBlock, String body) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream()
                    .write(("CONNECT {\"verbose\":false,\"headers\":true}\r\nHPUB " + subject + " "
                                    + headerBlock.length()
                                    + " " + (headerBlock.length() + body.length()) + "\r\n" + headerBlock + body
                                    + "\r\nPING\r\n")
                            .getBytes(ISO_8859_1));
            BufferedReader replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            if (replies.lines().noneMatch("PONG"::equals)) {
                throw new IllegalStateException("the server refused the message");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String createLog(int partitions) {
        return createStream(stream -> stream);
    }

    @Override
    String servers() {
        return "127.0.0.1:" + port;
    }

    @Override
    int healthyPort() {
        return port;
    }

    /** Copies the files of streams, and returns an action that puts the copies back. The server must be stopped both times. */
    public Runnable backUp(String... streams) {
        Path stored = folder.resolve("jetstream/$G/streams");
        Path backup = Servers.scratch(folder, "backup");
        Stream.of(streams).forEach(stream -> copy(stored.resolve(stream), backup.resolve(stream)));
        return () -> Stream.of(streams).forEach(stream -> {
            Servers.delete(stored.resolve(stream));
            copy(backup.resolve(stream), stored.resolve(stream));
        });
    }

    private void copy(Path from, Path to) {
        new ChildProcess(List.of("cp", "-R", from.toString(), to.toString()), Map.of(), folder.resolve("copy.log"))
                .awaitSuccess();
    }

    void shutDown() {
        process.stop();
        process.close();
    }

    boolean isRunning() {
        return process.isAlive();
    }

    void signal(String name) {
        process.signal(name);
    }

    @Override
    public void stop() {
        process.close();
    }

    @Override
    public void start() {
        process = new ChildProcess(command, Map.of(), folder.resolve("server.log")).awaitOutput("Server is ready");
    }

    @Override
    public void close() {
        stop();
        Servers.delete(folder);
    }
}
