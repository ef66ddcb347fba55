package dev.serai.delivery;

import dev.serai.concurrent.Loop;
import dev.serai.concurrent.TaskQueue;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** What all subscriptions of one shard share. A restart replaces it. */
record ShardContext(
        int index,
        Loop loop,
        Clock clock,
        Executor workers,
        Supplier<TaskQueue> expressions,
        RandomGenerator random,
        TurnScheduler turns,
        ShardResources resources,
        Deduplicator deduplicator,
        RunRecorder runRecorder,
        EventMutator mutator,
        Map<String, DeliveryLatencies> latenciesByNamespace) {}
