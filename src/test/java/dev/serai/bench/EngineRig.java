package dev.serai.bench;

import dev.serai.testing.Broker;
import dev.serai.testing.Child;
import dev.serai.testing.Yamls;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Times Serai on one broker, beside that broker's own client. Each run has a server to itself. */
final class EngineRig {
    private static final int BATCH = 100;
    private static final int BATCH_CONNECTIONS = 8;

    private final String name;
    private final Supplier<Broker> servers;
    private final int events;

    EngineRig(String name, Supplier<Broker> servers, int events) {
        this.name = name;
        this.servers = servers;
        this.events = events;
    }

    /** {@code w1} is what Serai itself reaches where HTTP is the limit. */
    List<Workload> workloads(Workload.Run w1) {
        return List.of(
                new Workload(
                        name + "-read",
                        "to HTTP, one subscription",
                        0.8,
                        run("bare client", this::bareReads),
                        w1,
                        run("Serai", this::seraiReads)),
                publishing("-publish", "from HTTP, single events on 64 connections", w1, Rig.CONNECTIONS, 1),
                publishing(
                        "-batches",
                        "from HTTP, 100 events a request on 8 connections, not atomic",
                        w1,
                        BATCH_CONNECTIONS,
                        BATCH));
    }

    private interface Work {
        Result on(Broker broker, String log) throws IOException;
    }

    private Workload publishing(String suffix, String description, Workload.Run w1, int connections, int batch) {
        return new Workload(
                name + suffix,
                description,
                0.8,
                run("bare client", (broker, log) -> BareClients.writes(broker, log, events, connections * batch)),
                w1,
                run(
                        "Serai",
                        (broker, log) -> Rig.publishes(
                                events,
                                port -> Rig.serai(Yamls.engine(broker, log), port),
                                (port, tally) -> new Load(port, false, batch, events, tally),
                                connections,
                                stored ->
                                        broker.read(log, body -> stored.count(Orders.findId(body, 0, body.length))))));
    }

    private Workload.Run run(String label, Work work) {
        return new Workload.Run(label, () -> {
            try (Broker broker = servers.get()) {
                return work.on(broker, broker.createLog(4));
            }
        });
    }

    private Result bareReads(Broker broker, String log) {
        BareClients.writes(broker, log, events, 1000);
        return BareClients.reads(broker, log, events);
    }

    private Result seraiReads(Broker broker, String log) throws IOException {
        BareClients.writes(broker, log, events, 1000);
        Rig.Drain drain = new Rig.Drain(events, false, 1, 16, Duration.ZERO);
        return Rig.drains(
                drain, url -> Rig.serai(Yamls.engine(broker, log) + Rig.subscriptions(drain, url), Child.freePort()));
    }
}
