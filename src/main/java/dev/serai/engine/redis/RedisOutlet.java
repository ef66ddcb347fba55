package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Append;
import dev.serai.engine.Appender;
import dev.serai.engine.Outgoing;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.event.Binding;
import dev.serai.event.RawRecord;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Publishes to a channel, or adds to a stream. */
final class RedisOutlet implements Outlet {
    private static final String PUBLISH =
            "for i = 1, #ARGV, 2 do redis.call('PUBLISH', ARGV[i], ARGV[i + 1]) end return {}";
    private static final String ADD =
            "for i = 1, #ARGV do redis.call('XADD', KEYS[1], '*', 'event', ARGV[i]) end return {}";

    private final Redis redis;
    private final Topic topic;
    private final Appender appender;

    RedisOutlet(Redis redis, Topic topic, boolean stream) {
        this.redis = redis;
        this.topic = topic;
        this.appender = new Appender("Redis", stream ? this::add : this::publish);
    }

    @Override
    public Binding binding() {
        return Binding.KAFKA;
    }

    @Override
    public CompletableFuture<Void> send(String type, RawRecord record) {
        return appender.append(() -> List.of(new Outgoing(topic.of(type), record)));
    }

    @Override
    public void close() {
        appender.close();
        redis.close();
    }

    private void publish(List<Append> group) {
        run(
                group,
                PUBLISH,
                List.of(),
                group.stream()
                        .flatMap(append -> Stream.of(append.record().topic(), body(append)))
                        .toList());
    }

    private void add(List<Append> group) {
        group.stream()
                .collect(Collectors.groupingBy(append -> append.record().topic()))
                .forEach((stream, appends) -> run(
                        appends,
                        ADD,
                        List.of(stream),
                        appends.stream().map(RedisOutlet::body).toList()));
    }

    private void run(List<Append> appends, String script, List<String> keys, List<?> arguments) {
        redis.write(script, keys, arguments);
        appends.forEach(Append::stored);
    }

    private static byte[] body(Append append) {
        return requireNonNull(append.record().raw().body());
    }
}
