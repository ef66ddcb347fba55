package dev.serai.cli;

import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.catalog.Subscription;
import dev.serai.delivery.Positions;
import dev.serai.engine.Log;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.runtime.Settings;
import dev.serai.store.Database;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "positions",
        description =
                "Lists where each subscription stands in each engine, also those that are gone from the resource files. A bus on a local engine must be stopped first.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init")
final class PositionsCommand implements Callable<Integer> {
    private static final String ROW = "%-12s %-24s %-10s %-20s %s%n";

    @Spec
    private CommandSpec command;

    @Mixin
    private Folders folders;

    @Option(
            names = "--delete",
            paramLabel = "[NAMESPACE/]NAME",
            description = "Deletes the positions of a subscription that is gone, so that its events can be trimmed.")
    private @Nullable String doomed;

    @Override
    public Integer call() {
        CamelContext context = new DefaultCamelContext();
        Map<String, String> overrides = new HashMap<>();
        folders.configure(context, overrides::put);
        Settings settings = Settings.of(context, overrides);
        Catalog catalog;
        try (Database store = settings.openStore()) {
            catalog = settings.configuration(context).load(store);
        }
        Set<String> declared =
                catalog.subscriptions().stream().map(Subscription::key).collect(Collectors.toSet());
        String key = doomed == null || doomed.contains("/") ? doomed : Event.DEFAULT_NAMESPACE + "/" + doomed;
        if (declared.contains(key)) {
            throw new IllegalArgumentException(
                    "the resource files still have the subscription " + key + "; remove it there first");
        }
        PrintWriter out = command.commandLine().getOut();
        if (key == null) {
            out.printf(ROW, "ENGINE", "SUBSCRIPTION", "STATE", "PARTITION", "NEXT");
        }
        boolean deleted = false;
        for (Engine engine : catalog.engines()) {
            try (Log log = engine.open(settings.name(), settings.data(), context, Clock.systemUTC())) {
                log.prepare();
                if (key == null) {
                    list(engine, log, declared, out);
                } else if (Positions.forget(log.state(), key)) {
                    out.println("Deleted the position of " + key + " in the engine " + engine.name());
                    deleted = true;
                }
            }
        }
        out.flush();
        if (key != null && !deleted) {
            throw new IllegalArgumentException("no engine has a position for " + Excerpt.quote(key));
        }
        return 0;
    }

    private static void list(Engine engine, Log log, Set<String> declared, PrintWriter out) {
        Positions.read(log.state()).forEach((subscription, positions) -> {
            String state = declared.contains(subscription) ? "declared" : "gone";
            if (positions.isEmpty()) {
                out.printf(ROW, engine.name(), subscription, state, "-", "-");
            }
            positions.forEach((partition, position) ->
                    out.printf(ROW, engine.name(), subscription, state, partition, log.describe(position)));
        });
    }
}
