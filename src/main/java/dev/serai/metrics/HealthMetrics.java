package dev.serai.metrics;

import static dev.serai.metrics.Metric.gauge;
import static dev.serai.metrics.Metric.sample;

import dev.serai.admin.AdminContext;
import dev.serai.admin.ResourceStatus;
import dev.serai.config.compile.Feed;
import dev.serai.health.Health;
import dev.serai.health.HealthSnapshot;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The metrics for the health of the engines, the feeds and the dead-letter queue, and for the engines' faults. */
final class HealthMetrics {
    private record EngineFaults(Tags tags, ResourceStatus.EngineFaults faults) {}

    private final AdminContext bus;
    private final List<CompletableFuture<Optional<EngineFaults>>> answers;

    /** Asks the engines for their faults, and does not wait for the answers. */
    HealthMetrics(AdminContext bus) {
        this.bus = bus;
        this.answers = bus.engines().stream()
                .map(open -> ResourceStatus.EngineFaults.ask(bus, open)
                        .thenApply(answer -> answer.map(faults ->
                                new EngineFaults(Tags.of("engine", open.engine().name()), faults))))
                .toList();
    }

    /** Waits for the engines' answers. The metrics have only the feeds of these namespaces. */
    List<Metric> collect(Set<String> namespaces) {
        List<EngineFaults> engines =
                answers.stream().flatMap(answer -> answer.join().stream()).toList();
        HealthSnapshot health = bus.healthSnapshot();
        Instant now = bus.clock().instant();
        List<Feed> feeds = bus.catalog().feeds().stream()
                .filter(feed -> namespaces.contains(feed.namespace()))
                .toList();
        return List.of(
                gauge(
                        "engine.state",
                        "Always 1, with the engine's state as a label",
                        health.engines().entrySet(),
                        engine -> state(Tags.of("engine", engine.getKey()), engine.getValue())),
                gauge(
                        "feed.state",
                        "Always 1, with the feed's state as a label",
                        feeds,
                        feed -> state(
                                Tags.of("namespace", feed.namespace(), "feed", feed.name()),
                                health.feeds().get(feed.namespace() + "/" + feed.name()))),
                gauge(
                        "dead.letter.queue.state",
                        "Always 1, with the dead-letter queue's state as a label",
                        List.of(health.deadLetterQueue()),
                        queue -> state(Tags.empty(), queue)),
                gauge(
                        "engine.losses",
                        "The recent losses of records that the engine's broker had confirmed",
                        engines,
                        engine -> sample(engine.tags(), engine.faults().losses().size())),
                gauge(
                        "engine.last.loss.age.seconds",
                        "The time since the latest of the engine's recent losses",
                        engines,
                        engine -> engine.faults().losses().stream()
                                .limit(1)
                                .flatMap(latest -> sample(
                                        engine.tags(),
                                        Math.max(
                                                0,
                                                Duration.between(latest.time(), now)
                                                        .toSeconds())))),
                gauge(
                        "engine.replication.warnings",
                        "The engine's topics, streams and buckets that are replicated less than its broker allows",
                        engines,
                        engine -> sample(
                                engine.tags(),
                                engine.faults().replicationWarnings().size())));
    }

    private static Stream<Metric.Value> state(Tags tags, @Nullable Health health) {
        return health == null || health.state() == Health.State.UNKNOWN
                ? Stream.empty()
                : sample(tags.and("state", health.state().label()), 1);
    }
}
