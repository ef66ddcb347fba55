package dev.serai.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.engine.Batch;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.local.LocalLog;
import dev.serai.testing.Child;
import dev.serai.testing.Events;
import dev.serai.testing.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Times Serai on its own log, which has no client to be held against. */
final class LocalRig {
    private final int events;

    LocalRig(int events) {
        this.events = events;
    }

    List<Workload> workloads(Workload.Run w1) {
        return List.of(
                new Workload(
                        "local-read",
                        "to HTTP, one subscription",
                        0.8,
                        w1,
                        null,
                        new Workload.Run("Serai", this::reads)),
                new Workload(
                        "local-publish",
                        "from HTTP, single events on 64 connections, synced to disk",
                        0,
                        w1,
                        null,
                        new Workload.Run("Serai", () -> publishes(Rig.CONNECTIONS, 1))),
                new Workload(
                        "local-batches",
                        "from HTTP, 100 events a request on 8 connections, not atomic",
                        0.8,
                        w1,
                        null,
                        new Workload.Run("Serai", () -> publishes(8, 100))));
    }

    private Result reads() throws IOException {
        Path folder = Servers.scratch(Rig.LOGS, "local");
        try (Log log = open(folder)) {
            for (int first = 0; first < events; first += 1000) {
                log.append(IntStream.range(first, Math.min(events, first + 1000))
                                .mapToObj(n -> Events.parse(new String(Orders.bytes(n), UTF_8)))
                                .toList())
                        .join();
            }
        }
        Rig.Drain drain = new Rig.Drain(events, false, 1, 16, Duration.ZERO);
        Result result = Rig.drains(drain, url -> Rig.serai(folder, Rig.subscriptions(drain, url), Child.freePort()));
        Servers.delete(folder);
        return result;
    }

    private Result publishes(int connections, int batch) throws IOException {
        Path folder = Servers.scratch(Rig.LOGS, "local");
        Result result = Rig.publishes(
                events,
                port -> Rig.serai(folder, "", port),
                (port, tally) -> new Load(port, false, batch, events, tally),
                connections,
                stored -> {
                    try (Log log = open(folder)) {
                        Position end = log.ends().get("0");
                        for (Position next = Position.of(0); next.isBefore(end); ) {
                            Batch read = log.read("0", next, end, 1000, 1 << 20);
                            read.records()
                                    .forEach(record -> stored.count(Orders.findId(
                                            record.raw().body(), 0, record.raw().body().length)));
                            next = read.next();
                        }
                    }
                });
        Servers.delete(folder);
        return result;
    }

    private static Log open(Path folder) {
        return new LocalLog(folder.resolve("data"), "bench", "local", Clock.systemUTC());
    }
}
