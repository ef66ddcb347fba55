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

/** Runs a campaign on each engine, and fails if the promise was broken. The instances' logs stay in {@code target/chaos}. */
@Command(name = "make chaos ARGS=", mixinStandardHelpOptions = true)
public final class Chaos implements Callable<Integer> {
    @Option(names = "--engines", split = ",", description = "Default: all five.")
    private List<String> engines = Cluster.ENGINES;

    @Option(names = "--seed", defaultValue = "1", description = "Default: 1.")
    private long seed;

    @Option(names = "--faults", defaultValue = "42", description = "On each engine. Default: 42.")
    private int faults;

    @Option(
            names = "--events",
            defaultValue = "200000",
            description = "The least to be acknowledged on each engine. Default: 200000.")
    private int events;

    @Option(names = "--only", split = ",", description = "The kinds of fault, such as kill,stall.")
    private List<String> only = List.of();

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
                    new Campaign(engine, seed, faults, events, only, Duration.ofSeconds(60))
                            .run(Servers.scratch(Path.of("target/chaos").toAbsolutePath(), engine)));
            System.out.println(engine + ": " + results.get(engine));
        }
        System.out.printf("%nSeed %d, %d faults on each engine%n", seed, faults);
        results.forEach((engine, result) -> System.out.printf("%-8s %s%n", engine, result));
        return results.values().stream().allMatch(Campaign.Result::isSound) ? 0 : 1;
    }
}
