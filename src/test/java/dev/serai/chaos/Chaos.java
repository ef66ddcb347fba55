package dev.serai.chaos;

import dev.serai.testing.Servers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Implements {@code make chaos}: runs a campaign on each engine, and fails if a delivery guarantee was breached. The instances' logs
 * stay in {@code target/chaos}.
 */
@Command(name = "make chaos ARGS=", mixinStandardHelpOptions = true)
public final class Chaos implements Callable<Integer> {
    @Option(names = "--engines", split = ",", description = "The engines to run on. Default: all.")
    private List<String> engines = Cluster.ENGINES;

    @Option(names = "--seed", defaultValue = "1", description = "The seed for the faults and the events. Default: 1.")
    private long seed;

    @Option(names = "--faults", defaultValue = "42", description = "The number of faults on each engine. Default: 42.")
    private int faults;

    @Option(
            names = "--events",
            defaultValue = "200000",
            description = "The minimum number of acknowledged events on each engine. Default: 200000.")
    private int minEvents;

    @Option(
            names = "--rate",
            defaultValue = "2500",
            description = "The maximum number of events a second. Default: 2500.")
    private int eventsPerSecond;

    @Option(
            names = "--only",
            split = ",",
            description = "The kinds of fault to inject, such as kill,stall. Default: all.")
    private List<String> faultKinds = List.of();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Chaos()).execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Awaitility.setDefaultTimeout(Duration.ofSeconds(90));
        Map<String, Campaign.Result> results = new LinkedHashMap<>();
        for (String engine : engines) {
            results.put(
                    engine,
                    new Campaign(engine, seed, faults, minEvents, eventsPerSecond, faultKinds, Duration.ofSeconds(60))
                            .run(Servers.scratch(Path.of("target/chaos").toAbsolutePath(), engine)));
            System.out.println(engine + ": " + results.get(engine));
        }
        System.out.printf("%nSeed %d, %d faults on each engine%n", seed, faults);
        results.forEach((engine, result) -> System.out.printf("%-8s %s%n", engine, result));
        List<Findings> withPostgres = results.entrySet().stream()
                .filter(result -> !result.getKey().equals("local"))
                .map(result -> result.getValue().findings())
                .toList();
        int explained = withPostgres.stream()
                .mapToInt(findings -> findings.explanations)
                .sum();
        int unknown = withPostgres.stream()
                .mapToInt(findings -> findings.unknownExplanations)
                .sum();
        System.out.printf(
                "With a PostgreSQL store, %,d of %,d explained outcomes were unknown. The limit is 1%%.%n",
                unknown, explained);
        return unknown * 100 <= explained && results.values().stream().allMatch(Campaign.Result::passed) ? 0 : 1;
    }
}
