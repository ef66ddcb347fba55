package dev.serai.consume;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.config.compile.Catalog;
import dev.serai.config.model.Defaults;
import dev.serai.delivery.DeliveryDependencies;
import dev.serai.delivery.DeliveryService;
import dev.serai.delivery.SimulatedTime;
import dev.serai.engine.Position;
import dev.serai.event.Limits;
import dev.serai.state.ReconcilerDependencies;
import dev.serai.state.SubscriptionReconciler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One instance of a bus in a simulation. It has the real reconciler, partition consumer, decoders and shards, and stands in only for the
 * threads and timers of {@link EngineReader}.
 */
public final class SimulatedInstance {
    public static final String ENGINE = "main";

    public final DeliveryService delivery;
    public final SubscriptionReconciler reconciler;

    /** False while the instance is cut off from the group, so that its lease has lapsed. */
    public boolean connected = true;

    private final SimulatedTime time;
    private final SimulatedTime.SimulatedProcess process;
    private final SimulatedLog log;
    private final RecordDispatcher dispatcher;
    private final List<Executor> decoderThreads;
    private DeliveryHandler handler;
    private SimulatedLog.Member member;

    /** Whether the reader or the checkpoint task is running. They exclude each other, as they do by a lock on real threads. */
    private boolean busy;

    private boolean pollScheduled;
    private long pollDelayMillis = 1;

    public SimulatedInstance(
            SimulatedTime time,
            SimulatedLog log,
            int shards,
            Catalog catalog,
            InboundRecord.Route route,
            Function<SimulatedTime.SimulatedProcess, DeliveryDependencies> dependencies) {
        this.time = time;
        this.log = log;
        this.process = time.new SimulatedProcess();
        DeliveryDependencies parts = dependencies.apply(process);
        this.delivery = new DeliveryService(
                Stream.generate(process::newLoop).limit(shards).toList(), parts);
        this.reconciler = new SubscriptionReconciler(
                ENGINE,
                log,
                catalog,
                new ReconcilerDependencies(delivery, parts.runStore(), "store", parts.failures(), parts.clock()));
        this.dispatcher = new RecordDispatcher(ENGINE, Defaults.NONE, Position::toString, Limits.DEFAULT, route);
        this.decoderThreads =
                Stream.generate(() -> process.newThread(1)).limit(shards).toList();
    }

    public void start() {
        reconciler.reconcileOrThrow();
        join();
        tick();
    }

    /** Makes the reader poll soon. */
    public void wake() {
        if (!pollScheduled) {
            pollScheduled = true;
            process.runUnblocked(Duration.ofMillis(pollDelayMillis), () -> {
                pollScheduled = false;
                exclusively(this::poll);
            });
        }
    }

    /** Stops as on SIGTERM. */
    public void stop() {
        handler.consumer.leave();
        member.close();
        process.kill();
    }

    public void kill() {
        process.kill();
        log.owners.values().removeIf(this::equals);
    }

    boolean hasRoom(String partition) {
        try {
            return handler.decoderOf(partition).awaitRoom(Duration.ZERO);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void join() {
        handler =
                new DeliveryHandler(log, dispatcher, reconciler, delivery, decoderThreads, () -> false, time::nanoTime);
        member = (SimulatedLog.Member) handler.consumer.join();
        member.instance = this;
    }

    private void tick() {
        process.runUnblocked(Duration.ofSeconds(1), () -> {
            exclusively(() -> {
                reconciler.reconcileOrThrow();
                handler.consumer.ownership.checkpoint();
            });
            tick();
        });
        wake();
    }

    private void poll() {
        if (handler.consumer.ownership.isFenced()) {
            assertThatThrownBy(() -> handler.consumer.pollOnce(member))
                    .hasMessageContaining("another instance has claimed");
            handler.consumer.leave();
            member.close();
            handler.close();
            join();
        }
        try {
            boolean claiming = !handler.consumer
                    .ownership
                    .claims()
                    .keySet()
                    .containsAll(log.wanted.keySet().stream()
                            .filter(partition -> equals(log.wanted.get(partition)))
                            .toList());
            handler.consumer.pollOnce(member);
            pollDelayMillis =
                    member.unread().anyMatch(this::hasRoom) && connected ? 1 : Math.min(32, 2 * pollDelayMillis);
            if (claiming || member.unread().findAny().isPresent()) {
                wake();
            } else {
                pollDelayMillis = 1;
            }
        } catch (InterruptedException | ExecutionException e) {
            throw new AssertionError(e);
        }
    }

    private void exclusively(Runnable task) {
        if (!busy) {
            busy = true;
            task.run();
            busy = false;
        }
    }
}
