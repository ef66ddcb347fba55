package dev.serai.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.testing.Child;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Servers;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Starts the routers as processes of their own, and times them from outside. */
final class Rig implements AutoCloseable {
    /** What is read: how many events, in which content mode, by how many subscriptions, and how slowly. */
    record Drain(int events, boolean binary, int subscriptions, int concurrency, Duration delay) {}

    static final int CONNECTIONS = 64;
    static final Path LOGS = Path.of("target/bench");

    /** A broker on a disk would time the page cache. */
    static final Path MEMORY = Files.isWritable(Path.of("/dev/shm")) ? Path.of("/dev/shm") : LOGS;

    private KafkaServer kafka;
    private final Map<String, String> filled = new HashMap<>();

    static Duration timeToReady() {
        long began = System.nanoTime();
        try (Child bus = Child.bus(Servers.scratch(LOGS, "start"), Path.of("config"), 0, Map.of())) {
            bus.awaitOutput("is ready");
            return Duration.ofNanos(System.nanoTime() - began);
        }
    }

    Result stockDrains(Drain drain) throws IOException {
        return drains(
                drain, (topic, url) -> stock("deliver", kafka.uri(topic), url, String.valueOf(drain.subscriptions())));
    }

    Result seraiDrains(Drain drain) throws IOException {
        return drains(
                drain,
                (topic, url) ->
                        serai(engine(kafka.uri(topic), "structured") + subscriptions(drain, url), Child.freePort()));
    }

    /** Each of so many subscriptions has these further fields, in which {@code #} is its number. The events match the first hundred. */
    Result seraiDrains(Drain drain, int subscriptions, String spec, String subscriber) throws IOException {
        return drains(
                drain,
                (topic, url) -> serai(
                        engine(kafka.uri(topic), "structured")
                                + IntStream.range(0, subscriptions)
                                        .mapToObj(n -> Yamls.subscription(
                                                "s" + n,
                                                url,
                                                "stream: {offset: 0}, " + spec.replace("#", String.valueOf(n)),
                                                subscriber))
                                        .collect(Collectors.joining()),
                        Child.freePort()));
    }

    Result stockPublishes(int events) throws IOException {
        return publishes(events, true, (topic, port) -> stock("publish", kafka.uri(topic), String.valueOf(port)));
    }

    Result seraiPublishes(int events, boolean binary, String policies) throws IOException {
        return publishes(
                events,
                binary,
                (topic, port) -> serai(engine(kafka.uri(topic), binary ? "binary" : "structured") + policies, port));
    }

    @Override
    public void close() {
        Optional.ofNullable(kafka).ifPresent(KafkaServer::close);
    }

    private Result drains(Drain drain, BiFunction<String, String, Child> router) throws IOException {
        String topic = filled.computeIfAbsent(drain.events() + " " + drain.binary(), unused -> fill(drain));
        return drains(drain, url -> router.apply(topic, url));
    }

    static Result drains(Drain drain, Function<String, Child> router) throws IOException {
        Tally tally = new Tally(drain.events());
        try (Sink sink = new Sink(tally, drain.delay());
                Child process = router.apply(sink.url())) {
            tally.watch(process);
            sink.run(process);
        }
        return tally.result();
    }

    private Result publishes(int events, boolean binary, BiFunction<String, Integer, Child> router) throws IOException {
        String topic = kafka().createLog(4);
        Result result = publishes(
                events,
                port -> router.apply(topic, port),
                (port, tally) -> new Load(port, binary, 1, events, tally),
                CONNECTIONS,
                stored -> kafka.readAll(topic, record -> {
                    var header = record.headers().lastHeader("ce_id");
                    byte[] id = header == null ? record.value() : header.value();
                    stored.count(Orders.findId(id, 0, id.length));
                }));
        kafka.deleteTopic(topic);
        return result;
    }

    /** The speed is that of the acknowledgements. Lost and repeated events are counted in the log. */
    static Result publishes(
            int events,
            IntFunction<Child> router,
            BiFunction<Integer, Tally, Load> load,
            int connections,
            Consumer<Tally> readBack)
            throws IOException {
        int port = Child.freePort();
        Tally acknowledged = new Tally(events);
        try (Child process = router.apply(port).awaitOutput("is ready")) {
            acknowledged.watch(process);
            load.apply(port, acknowledged).run(connections);
        }
        Tally stored = new Tally(events);
        readBack.accept(stored);
        Result speed = acknowledged.result();
        return new Result(
                speed.steady(),
                speed.whole(),
                speed.cpuMicros(),
                stored.result().lost(),
                stored.result().repeated(),
                0);
    }

    private KafkaServer kafka() {
        if (kafka == null) {
            kafka = new KafkaServer(MEMORY, Child.freePort());
        }
        return kafka;
    }

    private String fill(Drain drain) {
        String topic = kafka().createLog(4);
        try (var producer = kafka.producer(Map.of("linger.ms", 20, "batch.size", 65536))) {
            for (int n = 0; n < drain.events(); n++) {
                String value = drain.binary() ? Orders.data(n) : Orders.structured(n, "ev-" + n);
                var record = new ProducerRecord<>(topic, Orders.key(n).getBytes(UTF_8), value.getBytes(UTF_8));
                if (drain.binary()) {
                    Orders.attributes(n, "ev-" + n)
                            .forEach((name, text) -> record.headers().add("ce_" + name, text.getBytes(UTF_8)));
                }
                record.headers()
                        .add(
                                "content-type",
                                (drain.binary() ? "application/json" : "application/cloudevents+json").getBytes(UTF_8));
                producer.send(record);
            }
        }
        return topic;
    }

    private static String engine(String uri, String format) {
        return "kind: Engine\nmetadata: {name: bench}\nspec: {uri: '" + uri + "', format: " + format + "}\n";
    }

    static String subscriptions(Drain drain, String url) {
        boolean one = drain.subscriptions() == 1;
        return IntStream.range(0, drain.subscriptions())
                .mapToObj(n -> """
                        ---
                        kind: Subscription
                        metadata: {name: s%d}
                        spec:
                          types: ["%s"]
                          stream: {offset: 0}
                          concurrency: %d
                          subscriber: {uri: "%s", mode: %s}
                        """.formatted(
                                n,
                                one ? "*" : Orders.type(n),
                                drain.concurrency(),
                                one ? url : url + "/" + n,
                                drain.binary() ? "binary" : "structured"))
                .collect(Collectors.joining());
    }

    /** With the launcher's own JVM options, among them a heap of 256 MB. */
    static Child serai(String resources, int port) {
        return serai(Servers.scratch(LOGS, "serai"), resources, port);
    }

    static Child serai(Path folder, String resources, int port) {
        return Child.bus(
                folder, Yamls.write(folder, resources), port, Map.of("SERAI_NAME", Servers.uniqueName("bench")));
    }

    /** With the same heap and collector as Serai. */
    private static Child stock(String... arguments) {
        List<String> all =
                new ArrayList<>(List.of("-Xmx256m", "-Xms256m", "-XX:+UseParallelGC", StockCamel.class.getName()));
        all.addAll(List.of(arguments));
        return Child.java(System.getProperty("java.class.path"), all, LOGS.resolve("stock.log"));
    }
}
