package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Appender;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.PendingAppend;
import dev.serai.engine.RecordWriter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a subscription's records to Redis: it either publishes them to channels or adds them to streams. */
final class RedisWriter implements RecordWriter {
    private static final String PUBLISH_SCRIPT =
            "for i = 1, #ARGV, 2 do redis.call('PUBLISH', ARGV[i], ARGV[i + 1]) end return {}";

    private final RedisConnections.WriteSession session;
    private final Appender appender;

    RedisWriter(RedisConnections redis, boolean toStreams) {
        this.session = redis.new WriteSession();
        this.appender = new Appender("Redis", toStreams ? this::addToStreams : this::publishToChannels);
    }

    @Override
    public CompletableFuture<Void> append(Supplier<OutgoingRecord> encoder) {
        return appender.append(() -> List.of(encoder.get()));
    }

    @Override
    public void close() {
        appender.close();
        session.close();
    }

    private void publishToChannels(List<PendingAppend> group) {
        write(
                group,
                PUBLISH_SCRIPT,
                List.of(),
                group.stream()
                        .flatMap(append -> Stream.of(append.record().topic(), body(append)))
                        .toList());
    }

    private void addToStreams(List<PendingAppend> group) {
        group.stream()
                .collect(Collectors.groupingBy(append -> append.record().topic()))
                .forEach((stream, appends) -> write(
                        appends,
                        RedisStream.ADD_SCRIPT,
                        List.of(stream),
                        appends.stream().map(RedisWriter::body).toList()));
    }

    private void write(List<PendingAppend> appends, String script, List<String> keys, List<?> arguments) {
        session.write(script, keys, arguments, 0);
        appends.forEach(PendingAppend::succeed);
    }

    private static byte[] body(PendingAppend append) {
        return requireNonNull(append.record().raw().body());
    }
}
