package dev.serai.runtime;

import dev.serai.admin.AdminContext;
import dev.serai.admin.InstanceReporter;
import dev.serai.admission.GeneratedSchemas;
import dev.serai.admission.HealthChecker;
import dev.serai.config.compile.Catalog;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.delivery.DeliveryService;
import dev.serai.event.Limits;
import dev.serai.health.HealthSnapshot;
import dev.serai.history.RunRecordStore;
import dev.serai.publish.InlineDelivery;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.Executor;

/** Gives the admin operations the parts of a running bus. */
record AdminWiring(BusComponents components) implements AdminContext {
    @Override
    public Catalog catalog() {
        return components.catalog();
    }

    @Override
    public List<OpenEngine> engines() {
        return catalog().engines().stream()
                .map(engine -> components.engines.get(engine.name()))
                .map(engine -> new OpenEngine(
                        engine.engine,
                        engine.log,
                        engine.reconciler,
                        engine.backlogs,
                        engine.isReady(),
                        engine.isReachable()))
                .toList();
    }

    @Override
    public DeliveryService delivery() {
        return components.delivery;
    }

    @Override
    public InlineDelivery inline() {
        return components.inline;
    }

    @Override
    public HealthChecker health() {
        return components.healthChecker;
    }

    @Override
    public HealthSnapshot healthSnapshot() {
        return components.health();
    }

    @Override
    public InstanceReporter instances() {
        return components.instances;
    }

    @Override
    public Executor workers() {
        return components.environment.workers();
    }

    @Override
    public GeneratedSchemas generated() {
        return components.storage.generatedSchemas;
    }

    @Override
    public RunRecordStore runStore() {
        return components.storage.runs;
    }

    @Override
    public DeadLetterQueue deadLetters() {
        return components.storage.deadLetters();
    }

    @Override
    public Limits limits() {
        return components.environment.settings().limits();
    }

    @Override
    public Clock clock() {
        return components.environment.clock();
    }
}
