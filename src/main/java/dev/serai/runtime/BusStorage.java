package dev.serai.runtime;

import dev.serai.admission.GeneratedSchemas;
import dev.serai.camel.StoreRoute;
import dev.serai.concurrent.SerialExecutor;
import dev.serai.concurrent.Threads;
import dev.serai.config.model.EndpointUri;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.DeadLetterQueueMonitor;
import dev.serai.deadletter.SqsDeadLetterQueue;
import dev.serai.deadletter.TableDeadLetterQueue;
import dev.serai.health.Health;
import dev.serai.history.RunRecordStore;
import dev.serai.history.SqlIdempotencyLedger;
import dev.serai.store.Database;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Holds the bus's database, the stores that use that database, and the dead-letter queue. Thread-safe. */
final class BusStorage {
    private static final int EXPIRY_INTERVAL_SECONDS = 10;

    final Database database;
    final RunRecordStore runs;
    final SqlIdempotencyLedger ledger;
    final GeneratedSchemas generatedSchemas;

    private final BusEnvironment environment;
    private @Nullable EndpointUri deadLetterUri;
    private volatile StoreRoute storeRoute;
    private volatile DeadLetterQueueMonitor monitor;

    /** {@code deadLetterUri} is null if dead letters go to the store's table. */
    BusStorage(BusEnvironment environment, Database database, @Nullable EndpointUri deadLetterUri) {
        Settings settings = environment.settings();
        this.environment = environment;
        this.database = database;
        this.deadLetterUri = deadLetterUri;
        this.storeRoute = new StoreRoute(openQueue(deadLetterUri));
        this.monitor = startMonitor(environment, storeRoute);
        this.generatedSchemas = new GeneratedSchemas(database);
        this.runs = new RunRecordStore(database, settings.runsRetention(), environment.clock());
        this.ledger = new SqlIdempotencyLedger(
                database, settings.ledgerRetention(), environment.clock(), new SerialExecutor(environment.workers()));
        environment
                .closeables()
                .threads(Executors.newSingleThreadScheduledExecutor(Threads.named("serai-expire")))
                .scheduleWithFixedDelay(
                        environment.failures().guard("the expiry of the ledger and run records", this::deleteExpired),
                        EXPIRY_INTERVAL_SECONDS,
                        EXPIRY_INTERVAL_SECONDS,
                        TimeUnit.SECONDS);
    }

    DeadLetterQueue deadLetters() {
        return storeRoute.queue();
    }

    Health deadLetterHealth() {
        return monitor.health();
    }

    StoreRoute storeRoute() {
        return storeRoute;
    }

    /** Switches to another queue. The old one stays open, for the dead letters that are being stored in it. */
    synchronized void setDeadLetterQueue(@Nullable EndpointUri uri) {
        if (!Objects.equals(uri, deadLetterUri)) {
            storeRoute = new StoreRoute(openQueue(uri));
            monitor.close();
            monitor = startMonitor(environment, storeRoute);
            deadLetterUri = uri;
        }
    }

    private DeadLetterQueue openQueue(@Nullable EndpointUri uri) {
        return environment
                .closeables()
                .own(
                        uri != null
                                ? new SqsDeadLetterQueue(uri, environment.context())
                                : new TableDeadLetterQueue(database));
    }

    private static DeadLetterQueueMonitor startMonitor(BusEnvironment environment, StoreRoute route) {
        return environment
                .closeables()
                .own(new DeadLetterQueueMonitor(route.queue(), route.outcomes(), environment.clock()));
    }

    private void deleteExpired() {
        CompletableFuture.allOf(ledger.deleteExpired(), runs.deleteExpired())
                .exceptionally(retriedNextTime -> null)
                .join();
    }
}
