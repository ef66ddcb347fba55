package dev.serai.runtime;

import dev.serai.concurrent.Futures;
import dev.serai.concurrent.TaskFailures;
import dev.serai.engine.local.LocalLog;
import dev.serai.health.Health;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Answers the readiness and liveness probes of a bus. The answers name no cause, because the probes need no token. Thread-safe. */
final class BusHealth {
    private final BusComponents components;
    private final List<LoopWatchdog> loops;

    BusHealth(BusComponents components) {
        this.components = components;
        this.loops = components.loops.stream().map(LoopWatchdog::new).toList();
    }

    /** Looks for stuck threads, and notes the changes of state that nobody has asked about. Call it once a second. */
    void observe() {
        loops.forEach(LoopWatchdog::observe);
        components.engines.all().forEach(RunningEngine::observeReader);
        components.health();
    }

    /** Completes once events that are published from then on will be delivered, or fails as soon as that is impossible. */
    CompletableFuture<Void> ready() {
        return Futures.allOrFirstFailure(Stream.concat(
                        components.engines.all().stream().map(engine -> engine.ready),
                        components.feeds.firstConnectAttempts().values().stream())
                .toList());
    }

    Optional<String> whyNotReady() {
        return checkFiles()
                .or(this::whyNotStarted)
                .or(this::whyNothingCanBeStored)
                .or(this::whyUnhealthy);
    }

    Optional<String> whyUnhealthy() {
        return components
                .environment
                .failures()
                .recent()
                .map(TaskFailures.TaskFailure::description)
                .or(this::whyStuck);
    }

    /** Names the SQLite files that were deleted or replaced. The check also makes such a database refuse writes until its file is back. */
    Optional<String> checkFiles() {
        List<String> lost = Stream.concat(
                        components.engines.all().stream()
                                .filter(running -> running.log instanceof LocalLog local && !local.checkFiles())
                                .map(running -> "the engine " + running.engine.name()),
                        components.storage.database.checkFiles() ? Stream.empty() : Stream.of("the store"))
                .toList();
        return lost.isEmpty()
                ? Optional.empty()
                : Optional.of("the file of " + String.join(" and of ", lost)
                        + " was deleted or replaced; move it back, or restart the bus");
    }

    private Optional<String> whyNotStarted() {
        return Stream.concat(
                        components.engines.all().stream()
                                .filter(engine -> !engine.isReady())
                                .map(running -> "engine " + running.engine.name()),
                        components.feeds.firstConnectAttempts().entrySet().stream()
                                .filter(feed -> !feed.getValue().isDone()
                                        || feed.getValue().isCompletedExceptionally())
                                .map(feed -> "feed " + feed.getKey()))
                .findFirst()
                .map(part -> "the " + part + " is not ready, and the bus's log says why");
    }

    /** A bus that has no engine to publish to is ready for as long as it can read one. */
    private Optional<String> whyNothingCanBeStored() {
        List<RunningEngine> writable = components.engines.all().stream()
                .filter(running -> running.engine.writable())
                .toList();
        List<String> refusing = new ArrayList<>();
        for (RunningEngine running : writable.isEmpty() ? components.engines.all() : writable) {
            Health.State state = running.health().state();
            if (state != Health.State.UNAVAILABLE && state != Health.State.FULL) {
                return Optional.empty();
            }
            refusing.add("the engine " + running.engine.name() + " is " + state.label());
        }
        return Optional.of(String.join(" and ", refusing) + "; serai get engines says why");
    }

    private Optional<String> whyStuck() {
        if (loops.stream().anyMatch(LoopWatchdog::isStuck)) {
            return Optional.of(
                    "a delivery loop has been stuck for more than " + LoopWatchdog.MAX_STALL_SECONDS + " seconds");
        }
        return components.engines.all().stream()
                .filter(RunningEngine::isReaderStuck)
                .findAny()
                .map(running -> "the reader of the engine " + running.engine.name() + " has been stuck for more than "
                        + RunningEngine.MAX_READER_STALL_SECONDS + " seconds");
    }
}
