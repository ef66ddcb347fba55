package dev.serai.consume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.concurrent.Loop;
import dev.serai.concurrent.NettyLoop;
import dev.serai.concurrent.TaskFailures;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Subscription;
import dev.serai.config.compile.SubscriptionMatcher;
import dev.serai.config.model.Defaults;
import dev.serai.delivery.DeliveryDependencies;
import dev.serai.delivery.DeliveryLimits;
import dev.serai.delivery.DeliveryService;
import dev.serai.delivery.MatchedRecord;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import dev.serai.engine.local.LocalLog;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.filter.FilterIndex;
import dev.serai.state.ReconcilerDependencies;
import dev.serai.state.SavedPositions;
import dev.serai.state.SubscriptionReconciler;
import dev.serai.subscriber.DeliveryTarget;
import dev.serai.subscriber.Reply;
import dev.serai.testing.Events;
import dev.serai.testing.Yamls;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reader of an engine and its periodic tasks keep running after something unexpected is thrown. */
class ReaderFailureTest {
    private final TaskFailures failures = new TaskFailures(Clock.systemUTC());
    private final Queue<String> delivered = new ConcurrentLinkedQueue<>();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "serai-checkpoint, write, the checkpoint task",
        "serai-reconcile, get, the subscription reconciler",
        "serai-read, write, the reader"
    })
    void positionsAreSavedAfterATaskHasThrownAndTheFailureIsReported(String thread, String method, String task) {
        Catalog catalog =
                Yamls.compile(folder.resolve("config"), Yamls.subscription("s", "log:s", "stream: {offset: 0}", ""));
        try (NettyLoop loop = new NettyLoop("loop");
                Log log = new LocalLog(folder, "serai", "main", Clock.systemUTC())) {
            Log failing = failOnce(log, thread, method);
            DeliveryService shard = scheduler(loop, catalog);
            RecordDispatcher dispatcher = new RecordDispatcher(
                    "main", Defaults.NONE, Position::toString, Limits.DEFAULT, ReaderFailureTest::normalize);
            try (EngineReader reader = new EngineReader(
                    failing,
                    dispatcher,
                    new SubscriptionReconciler(
                            "main",
                            failing,
                            catalog,
                            new ReconcilerDependencies(
                                    shard,
                                    runs -> CompletableFuture.completedFuture(null),
                                    "store",
                                    failures,
                                    Clock.systemUTC())),
                    shard,
                    failures)) {
                reader.start().join();
                log.append(List.of(Events.parse(Events.keyed(0, "k")))).join();

                await().until(() -> failures.recent().isPresent());
                assertThat(failures.recent().orElseThrow().task()).startsWith(task);

                await().until(
                                () -> SavedPositions.read(log.state()).get("default/s"),
                                Map.of("0", Position.of(1))::equals);
                assertThat(delivered).containsExactly("0");
            }
        }
    }

    @Test
    void ifMatchingThrowsEachSubscriptionOfTheNamespaceEvaluatesItsOwnFilterLater() {
        Catalog catalog = Yamls.compile(
                folder, Yamls.subscription("s", "log:s") + Yamls.subscription("s, namespace: other", "log:s"));
        SubscriptionMatcher failing = new SubscriptionMatcher() {
            @Override
            public List<Subscription> subscriptions() {
                return catalog.subscriptions();
            }

            @Override
            public FilterIndex.Matches<Subscription> match(Event event) {
                throw new StackOverflowError();
            }
        };
        List<MatchedRecord> results = new ArrayList<>();

        new RecordDispatcher("main", Defaults.NONE, Position::toString, Limits.DEFAULT, ReaderFailureTest::normalize)
                .dispatch(
                        failing,
                        "0",
                        new LogRecord(Position.of(0), 0, Events.record(Binding.HTTP, Events.keyed(0, "k"))),
                        Position.of(0),
                        results);

        assertThat(results).singleElement().satisfies(matched -> {
            assertThat(matched.matches()).extracting(Subscription::key).containsExactly("default/s");
            assertThat(matched.isUndecided("default/s")).isTrue();
        });
    }

    private static Throwable normalize(InboundRecord inbound) {
        inbound.accept(inbound.normalise(inbound.raw()));
        return null;
    }

    private DeliveryService scheduler(Loop loop, Catalog catalog) {
        DeliveryService shard = new DeliveryService(
                List.of(loop),
                new DeliveryDependencies(
                        Limits.DEFAULT,
                        new DeliveryLimits(1_000_000, 16, 16),
                        null,
                        runs -> CompletableFuture.completedFuture(null),
                        CompletableFuture::runAsync,
                        () -> Runnable::run,
                        Clock.systemUTC(),
                        new Random(1),
                        failures));
        shard.configure(List.of(new DeliveryTarget(
                catalog.subscriptions().get(0),
                (encoded, call) -> {
                    delivered.add(encoded.event().getId());
                    call.complete(Reply.ACCEPTED);
                },
                null)));
        shard.setRoute(attempt -> attempt.send(attempt.event(), failure -> attempt.finish(null)));
        return shard;
    }

    /** Returns the same log, except that one call to its state throws an error. */
    private static Log failOnce(Log log, String thread, String stateMethod) {
        AtomicBoolean failed = new AtomicBoolean();
        ClassLoader loader = Log.class.getClassLoader();
        Object state = Proxy.newProxyInstance(loader, new Class<?>[] {StateStore.class}, (proxy, method, arguments) -> {
            if (method.getName().equals(stateMethod)
                    && Thread.currentThread().getName().startsWith(thread)
                    && !failed.getAndSet(true)) {
                throw new OutOfMemoryError("injected");
            }
            return method.invoke(log.state(), arguments);
        });
        return (Log) Proxy.newProxyInstance(
                loader,
                new Class<?>[] {Log.class},
                (proxy, method, arguments) -> method.getName().equals("state") ? state : method.invoke(log, arguments));
    }
}
