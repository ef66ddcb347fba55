package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Threads;
import dev.serai.engine.Appender;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import dev.serai.engine.RecordWriter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a subscription's records to Redis: it either publishes them to channels or adds them to streams. */
final class RedisWriter implements RecordWriter {
    private static final String PUBLISH_SCRIPT = RedisReplicas.NONE.counting(
            "for i = 1, #ARGV, 2 do redis.call('PUBLISH', ARGV[i], ARGV[i + 1]) end return {}");

    private static final Logger LOG = LoggerFactory.getLogger(RedisWriter.class);
    private static final int COUNT_INTERVAL_SECONDS = 2;

    private final RedisConnections redis;
    private final @Nullable String streamTemplate;
    private final RedisReplicas replicas;
    private final String addScript;
    private final RedisConnections.WriteSession session;
    private final Appender appender;
    private volatile @Nullable ScheduledExecutorService replicaCounter;

    /** {@code streamTemplate} is the address's {@code stream}, or null to publish. */
    RedisWriter(RedisConnections redis, @Nullable String streamTemplate, RedisReplicas replicas) {
        this.redis = redis;
        this.streamTemplate = streamTemplate;
        this.replicas = replicas;
        this.addScript = replicas.counting(RedisStream.ADD_SCRIPT + "return {required}");
        this.session = redis.new WriteSession();
        this.appender = new Appender("Redis", streamTemplate != null ? this::addToStreams : this::publishToChannels);
    }

    @Override
    public CompletableFuture<Void> append(Supplier<OutgoingRecord> encoder) {
        return appender.append(() -> List.of(encoder.get()));
    }

    @Override
    public void close() {
        appender.close();
        session.close();
        Optional.ofNullable(replicaCounter).ifPresent(ScheduledExecutorService::shutdown);
    }

    private void publishToChannels(List<PendingAppend> group) {
        write(
                group,
                PUBLISH_SCRIPT,
                redis.isCluster() ? List.of(RedisConnections.PUB_SUB_KEY) : List.of(),
                group.stream()
                        .flatMap(append -> Stream.of(append.record().topic(), body(append)))
                        .toList());
    }

    private void addToStreams(List<PendingAppend> group) {
        group.stream()
                .collect(Collectors.groupingBy(append -> append.record().topic()))
                .forEach((stream, appends) -> {
                    List<String> keys = keysOf(stream);
                    List<?> reply = write(
                            appends,
                            addScript,
                            keys,
                            appends.stream().map(RedisWriter::body).toList());
                    if (replicaCounter == null && replicas.configured() == null && (Long) reply.get(0) > 0) {
                        startCountingReplicas(keys);
                    }
                });
    }

    /** Without this, a replica that joins and is promoted while the subscriber is idle would not be waited for. */
    private void startCountingReplicas(List<String> keys) {
        ScheduledExecutorService timer =
                Executors.newSingleThreadScheduledExecutor(Threads.named("serai-redis-replicas"));
        replicaCounter = timer;
        timer.scheduleWithFixedDelay(
                () -> {
                    try {
                        replicas.count(redis, keys);
                    } catch (RuntimeException e) {
                        LOG.debug("The replicas cannot be counted now", e);
                    }
                },
                COUNT_INTERVAL_SECONDS,
                COUNT_INTERVAL_SECONDS,
                TimeUnit.SECONDS);
    }

    /** The streams on one server share their count of replicas, so that the first write to a stream waits for a missing replica too. */
    private List<String> keysOf(String stream) {
        return replicas.configured() != null
                ? List.of(stream)
                : List.of(
                        stream, RedisStream.companionHash(redis.isCluster() ? stream : requireNonNull(streamTemplate)));
    }

    private List<?> write(List<PendingAppend> appends, String script, List<String> keys, List<?> arguments) {
        List<?> reply = session.write(script, keys, arguments);
        appends.forEach(PendingAppend::succeed);
        return reply;
    }

    private static byte[] body(PendingAppend append) {
        return requireNonNull(append.record().raw().body());
    }
}
