package dev.serai.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.testing.Broker;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.NatsServer;
import dev.serai.testing.RedisServer;
import io.nats.client.JetStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.XAddParams;

/** Each broker's own client, with nothing else to do. */
final class BareClients {
    private BareClients() {}

    static Result reads(Broker broker, String log, int events) {
        Tally tally = new Tally(events);
        tally.watchThisProcess();
        broker.read(log, body -> tally.count(Orders.findId(body, 0, body.length)));
        return tally.result();
    }

    /** Writes structured events, with at most {@code window} unacknowledged. */
    static Result writes(Broker broker, String log, int events, int window) {
        Tally tally = new Tally(events);
        tally.watchThisProcess();
        Semaphore room = new Semaphore(window);
        IntConsumer acknowledged = n -> {
            tally.count(n);
            room.release();
        };
        if (broker instanceof KafkaServer kafka) {
            try (var producer = kafka.producer(Map.of("batch.size", 65536))) {
                each(
                        events,
                        room,
                        window,
                        n -> producer.send(
                                new ProducerRecord<>(log, Orders.key(n).getBytes(UTF_8), Orders.bytes(n)),
                                (stored, failure) -> acknowledged.accept(n)));
            }
        } else if (broker instanceof NatsServer nats) {
            nats.call(client -> {
                JetStream stream = client.jetStream();
                each(
                        events,
                        room,
                        window,
                        n -> stream.publishAsync(log, Orders.bytes(n)).thenRun(() -> acknowledged.accept(n)));
            });
        } else if (broker instanceof RedisServer redis) {
            try (Jedis client = redis.client()) {
                inGroups(events, window, tally, (first, bodies) -> {
                    try (Pipeline pipeline = client.pipelined()) {
                        bodies.forEach(body -> pipeline.xadd(
                                log.getBytes(UTF_8), XAddParams.xAddParams(), Map.of("event".getBytes(UTF_8), body)));
                    }
                });
            }
        } else {
            inGroups(
                    events,
                    Math.min(500, window),
                    tally,
                    (first, bodies) -> ((KinesisServer) broker).put(log, bodies, n -> Orders.key(first + n)));
        }
        return tally.result();
    }

    private static void each(int events, Semaphore room, int window, IntConsumer send) {
        for (int n = 0; n < events; n++) {
            room.acquireUninterruptibly();
            send.accept(n);
        }
        room.acquireUninterruptibly(window);
    }

    private static void inGroups(int events, int size, Tally tally, BiConsumer<Integer, List<byte[]>> write) {
        for (int first = 0; first < events; first += size) {
            int end = Math.min(events, first + size);
            write.accept(
                    first, IntStream.range(first, end).mapToObj(Orders::bytes).toList());
            IntStream.range(first, end).forEach(tally::count);
        }
    }
}
