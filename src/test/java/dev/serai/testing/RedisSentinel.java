package dev.serai.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** A Redis primary with two replicas, and three Sentinels that monitor it under the name {@code main}. The Sentinels never fail. */
public final class RedisSentinel extends ReplicatedRedis {
    private static final String NAME = "main";

    /** Shortens the periods that no configuration file can set. A busy machine must not put a Sentinel into its protective mode. */
    private static final String[] TIMING = "DEBUG info-period 1000 publish-period 1000 tilt-trigger 600000".split(" ");

    private record Sentinel(int port, TcpProxy proxy, ChildProcess process) {
        <T> T call(Function<Jedis, T> command) {
            try (Jedis client = new Jedis("127.0.0.1", port, 60_000)) {
                return command.apply(client);
            }
        }
    }

    private final List<Sentinel> sentinels = new ArrayList<>();

    public RedisSentinel(Path folder) {
        while (nodes.size() < SHARD_SIZE) {
            nodes.add(new RedisNode(
                    folder,
                    network,
                    nextAddress(),
                    port -> List.of(
                            "--replica-announce-ip", "127.0.0.1", "--replica-announce-port", String.valueOf(port))));
        }
        for (RedisNode replica : nodes.subList(1, SHARD_SIZE)) {
            replica.call(client -> client.replicaof("127.0.0.1", nodes.get(0).port()) + client.configRewrite());
        }
        while (sentinels.size() < 3) {
            sentinels.add(startSentinel(Servers.scratch(folder, "sentinel")));
        }
        awaitInSync();
    }

    /** Returns the ports at which clients reach the Sentinels. */
    public List<Integer> sentinelPorts() {
        return sentinels.stream().map(sentinel -> sentinel.proxy().port()).toList();
    }

    @Override
    public String uri() {
        return "spring-redis://127.0.0.1:%d?sentinelMaster=main&nodes=127.0.0.1:%d,127.0.0.1:%d"
                .formatted(sentinelPorts().toArray());
    }

    @Override
    public List<TcpProxy> clientProxies() {
        return Stream.concat(super.clientProxies().stream(), sentinels.stream().map(Sentinel::proxy))
                .toList();
    }

    /** Returns while the old primary still takes writes. */
    @Override
    public void failOver(String log) {
        RedisNode before = leader(log);
        Sentinel asked = sentinels.get(0);
        patiently().until(() -> {
            // Sentinel refuses the command while its failover runs, and may give that failover up.
            if (primaryAt(asked).equals(before)) {
                asked.call(client -> client.sentinelFailover(NAME));
            }
            return !agreedPrimary(log).equals(before);
        });
    }

    @Override
    public void close() {
        sentinels.forEach(sentinel -> sentinel.process().close());
        super.close();
    }

    @Override
    RedisNode agreedPrimary(String key) {
        return agreed(sentinels.stream().map(this::primaryAt));
    }

    @Override
    boolean isSettled() {
        return agreedPrimary("").isPrimary()
                && sentinels.stream()
                        .allMatch(sentinel -> sentinel.call(client -> {
                            Map<String, String> primary = client.sentinelMaster(NAME);
                            return primary.get("flags").equals("master")
                                    && primary.get("num-other-sentinels").equals("2")
                                    && client.sentinelReplicas(NAME).stream()
                                                    .filter(replica ->
                                                            replica.get("flags").equals("slave")
                                                                    && replica.get("master-link-status")
                                                                            .equals("ok")
                                                                    && replica.get("master-port")
                                                                            .equals(primary.get("port")))
                                                    .count()
                                            == SHARD_SIZE - 1;
                        }));
    }

    private RedisNode primaryAt(Sentinel sentinel) {
        return nodeAt(Integer.parseInt(sentinel.call(client -> client.sentinelGetMasterAddrByName(NAME))
                .get(1)));
    }

    private Sentinel startSentinel(Path folder) {
        int port = ChildProcess.freePort();
        String address = "127.0.0.2";
        Path config = folder.resolve("sentinel.conf").toAbsolutePath();
        try {
            Files.writeString(config, """
                bind 127.0.0.1
                bind-source-addr %s
                port %d
                dir "%s"
                sentinel announce-ip 127.0.0.1
                sentinel monitor main 127.0.0.1 %d 2
                sentinel down-after-milliseconds main 3000
                sentinel failover-timeout main 5000
                """.formatted(
                            address, port, config.getParent(), nodes.get(0).port()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ChildProcess process = new ChildProcess(
                        List.of(Servers.program("redis-server"), config.toString(), "--sentinel"),
                        Map.of(),
                        folder.resolve("sentinel.log"))
                .awaitOutput("+monitor");
        Sentinel sentinel = new Sentinel(port, network.expose(address, port), process);
        sentinel.call(client -> client.sendCommand(Protocol.Command.SENTINEL, TIMING));
        return sentinel;
    }
}
