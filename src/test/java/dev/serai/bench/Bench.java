package dev.serai.bench;

import dev.serai.testing.Child;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.KinesisServer;
import dev.serai.testing.NatsServer;
import dev.serai.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times Serai and its peers in turn. It fails if an event is lost or out of order, or a target is missed. */
@Command(name = "make bench ARGS=", mixinStandardHelpOptions = true)
public final class Bench implements Callable<Integer> {
    private static final Duration READY_WITHIN = Duration.ofSeconds(3);

    @Option(
            names = "--only",
            split = ",",
            description = "The workloads to run, or the starts of their names, such as W1,nats.")
    private List<String> only;

    @Option(names = "--runs", defaultValue = "3", description = "Runs of each; the median counts. Default: 3.")
    private int runs;

    @Option(names = "--events", defaultValue = "1000000", description = "Events in a run. Default: a million.")
    private int events;

    @Option(names = "--alone", description = "Runs Serai alone, as for profiling through JAVA_OPTS.")
    private boolean alone;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench()).execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Awaitility.setDefaultTimeout(Duration.ofSeconds(90));
        StringBuilder table = new StringBuilder();
        Duration start =
                Stream.generate(Rig::timeToReady).limit(3).sorted().toList().get(1);
        boolean passed = start.compareTo(READY_WITHIN) <= 0;
        table.append(String.format(
                "%nReady in %d ms on the examples; target %d s %s%n",
                start.toMillis(), READY_WITHIN.toSeconds(), passed ? "met" : "MISSED"));
        try (Rig rig = new Rig()) {
            Map<Workload.Run, List<Result>> results = new HashMap<>();
            List<Workload> chosen = workloads(rig).stream()
                    .filter(row -> only == null
                            || only.stream()
                                    .anyMatch(name -> row.name().equals(name)
                                            || row.name().startsWith(name + "-")))
                    .toList();
            for (int run = 1; run <= runs; run++) {
                for (Workload workload : chosen) {
                    if (!alone) {
                        measure(workload, workload.peer(), run, results);
                        measure(workload, workload.ceiling(), run, results);
                    }
                    measure(workload, workload.serai(), run, results);
                }
            }
            for (Workload workload : chosen) {
                passed &= report(workload, results, table);
            }
        }
        System.out.print(table);
        return passed ? 0 : 1;
    }

    private List<Workload> workloads(Rig rig) {
        Rig.Drain one = new Rig.Drain(events, true, 1, 16, Duration.ZERO);
        Rig.Drain hundred = new Rig.Drain(events, true, Orders.TYPES, 16, Duration.ZERO);
        Rig.Drain slow = new Rig.Drain(events, true, 1, 256, Duration.ofMillis(5));
        // At four requests at a time, stock Camel would need half an hour for as many events as the others get.
        Rig.Drain slowAndShort = new Rig.Drain(events / 100, true, 1, 256, Duration.ofMillis(5));
        Rig.Drain structured = new Rig.Drain(events, false, 1, 16, Duration.ZERO);
        Workload.Run stockDrains = stock(() -> rig.stockDrains(one));
        Workload.Run stockPublishes = stock(() -> rig.stockPublishes(events / 2));
        Workload.Run w4 = new Workload.Run("Serai's W4", () -> rig.seraiPublishes(events, true, ""));
        Workload.Run w1 = new Workload.Run("Serai's W1", () -> rig.seraiDrains(one));
        List<Workload> all = new ArrayList<>(List.of(
                new Workload("W1", "Kafka to HTTP, one subscription", 2, stockDrains, null, w1),
                new Workload(
                        "W1s",
                        "as W1, with Serai on structured events",
                        0,
                        stockDrains,
                        null,
                        serai(() -> rig.seraiDrains(structured))),
                new Workload(
                        "W2",
                        "100 subscriptions, one type each",
                        2.5,
                        stock(() -> rig.stockDrains(hundred)),
                        null,
                        serai(() -> rig.seraiDrains(hundred))),
                new Workload(
                        "W3",
                        "in key order, subscriber takes 5 ms",
                        30,
                        stock(() -> rig.stockDrains(slowAndShort)),
                        null,
                        serai(() -> rig.seraiDrains(slow))),
                new Workload("W4", "HTTP to Kafka, acks=all, 64 connections", 4.5, stockPublishes, null, w4),
                new Workload(
                        "W4-admission",
                        "as W4, with five rules, a schema and two resolvers",
                        0.6,
                        w4,
                        null,
                        serai(() -> rig.seraiPublishes(events, true, Orders.policies()))),
                new Workload(
                        "W4s",
                        "as W4, with Serai on structured events",
                        0,
                        stockPublishes,
                        null,
                        serai(() -> rig.seraiPublishes(events, false, "")))));
        all.add(new Workload(
                "W5",
                "as W1s, with mode: batch",
                6,
                stockDrains,
                null,
                serai(() -> rig.seraiDrains(structured, 1, "", "mode: batch"))));
        all.add(new Workload(
                "deduplicate",
                "as W1, with deduplicate: true",
                0.7,
                w1,
                null,
                serai(() -> rig.seraiDrains(one, 1, "deduplicate: true", "mode: binary"))));
        new TreeMap<>(Map.of(
                        "types",
                        "types: [shop.type#]",
                        "attributes",
                        "filters: [{exact: {source: 'https://shop.example/orders'}}, {suffix: {type: e#}}]",
                        "payload",
                        "filters: [{payload: {region: r#}}]"))
                .forEach((kind, spec) -> all.add(new Workload(
                        "many-" + kind,
                        "10,000 subscriptions on " + kind,
                        0.8,
                        new Workload.Run("with 100", () -> rig.seraiDrains(one, Orders.TYPES, spec, "mode: binary")),
                        null,
                        serai(() -> rig.seraiDrains(one, 10_000, spec, "mode: binary")))));
        all.addAll(new LocalRig(events / 2).workloads(w1));
        Stream.of(
                        new EngineRig("kafka", () -> new KafkaServer(Rig.MEMORY, Child.freePort()), events),
                        new EngineRig("nats", () -> new NatsServer(Rig.MEMORY, Child.freePort(), "-js"), events / 2),
                        new EngineRig("redis", () -> new RedisServer(Rig.MEMORY, Child.freePort()), events / 2),
                        new EngineRig(
                                "kinesis",
                                () -> new KinesisServer(Rig.MEMORY, Child.freePort(), Child.freePort()),
                                events / 5))
                .forEach(engine -> all.addAll(engine.workloads(w1)));
        return all;
    }

    private static Workload.Run stock(Callable<Result> work) {
        return new Workload.Run("stock Camel", work);
    }

    private static Workload.Run serai(Callable<Result> work) {
        return new Workload.Run("Serai", work);
    }

    /** A run that two workloads share is made once in each round. */
    private static void measure(Workload workload, Workload.Run run, int round, Map<Workload.Run, List<Result>> results)
            throws Exception {
        if (run == null) {
            return;
        }
        List<Result> made = results.computeIfAbsent(run, unused -> new ArrayList<>());
        if (made.size() < round) {
            double before = stolenSeconds();
            made.add(run.work().call());
            System.out.printf(
                    Locale.ROOT,
                    "run %d  %-28s %s, %.1f s stolen%n",
                    round,
                    workload.name() + " " + run.label(),
                    made.get(round - 1),
                    stolenSeconds() - before);
        }
    }

    /** The processor time that a virtual machine's host has given to others. A run with much of it says little. */
    private static double stolenSeconds() throws IOException {
        Path counters = Path.of("/proc/stat");
        return Files.exists(counters)
                ? Long.parseLong(Files.readAllLines(counters).get(0).split(" +", -1)[8]) / 100.0
                : 0;
    }

    private boolean report(Workload workload, Map<Workload.Run, List<Result>> results, StringBuilder table) {
        Result serai = Result.summary(results.get(workload.serai()));
        boolean sound = serai.lost() == 0 && serai.outOfOrder() == 0;
        table.append(String.format("%n%s: %s%n  Serai        %s%n", workload.name(), workload.description(), serai));
        if (alone) {
            return sound;
        }
        Result least = null;
        for (Workload.Run run : Stream.of(workload.peer(), workload.ceiling())
                .filter(Objects::nonNull)
                .toList()) {
            Result peer = Result.summary(results.get(run));
            table.append(String.format("  %-12s %s%n", run.label(), peer));
            sound &= peer.lost() == 0;
            least = least == null || peer.steady() < least.steady() ? peer : least;
        }
        double ratio = serai.steady() / least.steady();
        boolean met = sound && ratio >= workload.target();
        String verdict =
                workload.target() == 0 ? "" : "; target " + workload.target() + "x " + (met ? "met" : "MISSED");
        table.append(String.format(
                Locale.ROOT, "  ratio %.2fx steady, %.2fx whole%s%n", ratio, serai.whole() / least.whole(), verdict));
        return met;
    }
}
