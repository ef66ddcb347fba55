package dev.serai.delivery;

import dev.serai.concurrent.TaskFailures;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Catalogs;
import dev.serai.config.compile.StartPosition;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.EgressPolicy;
import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.Metadata;
import dev.serai.config.model.Resource;
import dev.serai.config.model.RetryPolicy;
import dev.serai.config.model.SubscriberSpec;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.config.model.SubscriptionSpec.Ordering;
import dev.serai.consume.SimulatedInstance;
import dev.serai.consume.SimulatedLog;
import dev.serai.deadletter.DeadLetter;
import dev.serai.delivery.policy.FairSharePool;
import dev.serai.engine.Position;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Header;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.RawRecord;
import dev.serai.filter.Filter;
import dev.serai.state.Checkpoints;
import dev.serai.state.CursorCheckpoint;
import dev.serai.state.SubscriptionStateStore;
import dev.serai.subscriber.DeliveryTarget;
import dev.serai.subscriber.EncodedEvent;
import dev.serai.subscriber.Reply;
import dev.serai.subscriber.Subscriber;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs the instances of a bus on a simulated clock, between a log in memory and scripted subscribers. Besides what {@link DeliveryOracle}
 * checks, a key has one call at a time, the concurrency holds across shards, and only a partition's owner makes calls.
 */
public final class Simulation {
    record Call(int subscription, int event, Duration at, Reply reply) {}

    /** Returns the reply, or null for a subscriber that does not answer before its time-out. */
    @FunctionalInterface
    interface Script {
        Reply answer(int subscription, int event);
    }

    public static final RetryPolicy DEFAULT_POLICY = RetryPolicy.DEFAULT;

    final SimulatedTime time;
    final SimulatedLog log;
    final DeliveryOracle oracle;
    final List<SimulatedInstance> instances = new ArrayList<>();
    final List<Call> calls = new ArrayList<>();
    final List<DeadLetter> deadLetters = new ArrayList<>();

    Script script = (subscription, event) -> Reply.ACCEPTED;
    BiFunction<Integer, Integer, Duration> latency = (subscription, event) -> Duration.ofMillis(1);
    BooleanSupplier deadLetterQueueIsUp = () -> true;

    /** The steps that a user has added to the dispatch route and to the deliver route. */
    UnaryOperator<Event> dispatchStep = event -> event, deliverStep = event -> event;

    /** Is added to the time at which each event is stored, which is otherwise its number plus one. */
    long storedAtOffset;

    /** The most calls that have been in flight at once, for all subscriptions together. */
    int peakCalls;

    private final Random random;
    private final DeliveryLimits limits;
    private final int shards;
    private final int partitionCount;
    private final TaskFailures failures = new TaskFailures(Clock.systemUTC());
    private final Map<Integer, Subscription> known = new HashMap<>();
    private final Map<Integer, Integer> maxConcurrency = new HashMap<>();
    private final Map<String, DeliveryOracle.Entry> byOrigin = new HashMap<>();
    private final Set<List<Object>> runningKeys = new HashSet<>();
    private final Map<List<Object>, Integer> inFlight = new HashMap<>();
    private final Map<Integer, byte[]> bodies = new HashMap<>();
    private Catalog catalog;
    private int callsInFlight;
    private boolean stateChanged;

    Simulation(long seed, long maxBytes, int partitionCount, List<Subscription> subscriptions) {
        this(seed, new DeliveryLimits(maxBytes, 4096, 1024), 1, partitionCount, subscriptions);
    }

    /** Starts one instance, which owns every partition. */
    Simulation(long seed, DeliveryLimits limits, int shards, int partitionCount, List<Subscription> subscriptions) {
        this.random = new Random(seed);
        this.limits = limits;
        this.shards = shards;
        this.partitionCount = partitionCount;
        this.time = new SimulatedTime(random);
        this.log = new SimulatedLog(partitionCount, random);
        this.oracle = new DeliveryOracle(
                time, subscription -> known.get(subscription).spec().ordering());
        log.afterStateWrite = () -> stateChanged = true;
        reload(subscriptions);
        SimulatedInstance first = startInstance();
        IntStream.range(0, partitionCount).forEach(partition -> move(partition, first));
        runFor(Duration.ofMillis(10));
    }

    static Subscription subscription(int number, Ordering ordering, int concurrency, RetryPolicy policy) {
        return subscription(number, ordering, concurrency, policy, SubscriberSpec.Mode.STRUCTURED, null, "host");
    }

    /** Returns a subscription that takes the events which have its name as an attribute. */
    static Subscription subscription(
            int number,
            Ordering ordering,
            int concurrency,
            RetryPolicy policy,
            SubscriberSpec.Mode mode,
            Double rate,
            String host) {
        String name = "s" + number;
        return subscription(
                name,
                ordering,
                concurrency,
                StartPosition.NEW_EVENTS,
                Filter.patterns(name, List.of("yes")),
                new SubscriberSpec(
                        new EndpointUri("http://" + host + ".invalid/" + name),
                        mode,
                        Duration.ofSeconds(30),
                        rate,
                        Map.of(),
                        List.of(),
                        policy));
    }

    public static Subscription subscription(
            String name, Ordering ordering, int concurrency, RetryPolicy policy, Double rate, StartPosition start) {
        return subscription(
                name,
                ordering,
                concurrency,
                start,
                Filter.All.ALWAYS,
                new SubscriberSpec(
                        new EndpointUri("log:s"),
                        SubscriberSpec.Mode.STRUCTURED,
                        Duration.ofSeconds(30),
                        rate,
                        Map.of(),
                        List.of(),
                        policy));
    }

    private static Subscription subscription(
            String name,
            Ordering ordering,
            int concurrency,
            StartPosition start,
            Filter filter,
            SubscriberSpec subscriber) {
        SubscriptionSpec spec = new SubscriptionSpec(
                null,
                null,
                null,
                List.of(),
                null,
                new SubscriptionSpec.StreamSpec(null, null),
                ordering,
                concurrency,
                false,
                SubscriptionSpec.OnFailure.DEAD_LETTER,
                false,
                subscriber);
        return new Subscription(
                "default/" + name,
                new Metadata(name, "default", Map.of(), Map.of(), null, null, null),
                spec,
                filter,
                filter.toString(),
                start,
                subscriber.retryPolicy(),
                null,
                null,
                null,
                null,
                EgressPolicy.ANYWHERE);
    }

    SimulatedInstance startInstance() {
        SimulatedInstance instance = new SimulatedInstance(
                time,
                log,
                shards,
                catalog,
                inbound -> {
                    try {
                        inbound.accept(dispatchStep.apply(inbound.normalise(inbound.raw())));
                        return null;
                    } catch (MalformedEventException e) {
                        return e;
                    }
                },
                process -> new DeliveryDependencies(
                        Limits.DEFAULT,
                        limits,
                        null,
                        runs -> CompletableFuture.completedFuture(null),
                        task -> process.runUnblocked(Duration.ofMillis(random.nextInt(1, 20)), task),
                        () -> process.newThread(1)::execute,
                        Clock.systemUTC(),
                        random,
                        failures));
        instances.add(instance);
        configure(instance);
        instance.delivery.setRoute(attempt -> route(instance, attempt));
        instance.start();
        return instance;
    }

    /** Applies new subscriptions to every instance. */
    void reload(List<Subscription> subscriptions) {
        for (Subscription subscription : subscriptions) {
            known.put(number(subscription.name()), subscription);
            maxConcurrency.merge(
                    number(subscription.name()),
                    subscription.spec().ordering() == Ordering.STRICT
                            ? 1
                            : subscription.spec().concurrency(),
                    Math::max);
        }
        catalog = Catalogs.of(List.copyOf(subscriptions));
        instances.forEach(this::configure);
    }

    void move(int partition, SimulatedInstance to) {
        log.wanted.put(String.valueOf(partition), to);
        instances.forEach(SimulatedInstance::wake);
    }

    /** Replaces an instance. A crash may repeat what was settled since the last checkpoint, and a clean stop may repeat nothing. */
    void restart(SimulatedInstance instance, boolean crash) {
        instances.remove(instance);
        if (crash) {
            oracle.allowRepeats(Duration.ofSeconds(2), Duration.ZERO);
            instance.kill();
        } else {
            instance.stop();
        }
        SimulatedInstance next = startInstance();
        log.wanted.replaceAll((partition, owner) -> owner.equals(instance) ? next : owner);
    }

    /** Cuts an instance off, and gives its partitions to another at once. */
    void isolate(SimulatedInstance instance, SimulatedInstance successor) {
        // The instance may still claim a partition that it was assigned just before, and so fence its successor once.
        oracle.allowRepeats(Duration.ofSeconds(2), Duration.ofSeconds(3));
        instance.connected = false;
        log.owners.values().removeIf(instance::equals);
        log.wanted.replaceAll((partition, owner) -> successor);
        successor.wake();
    }

    void append(String key, IntPredicate matches) {
        append(key, 10, matches);
    }

    /** Appends an event, or a malformed record if it matches no subscription. Events are numbered from 0. */
    void append(String key, int bytes, IntPredicate matches) {
        int id = oracle.entries.size();
        BitSet matched = new BitSet();
        known.keySet().stream().filter(matches::test).forEach(matched::set);
        List<Header> headers = new ArrayList<>(List.of(
                Header.of("ce-specversion", "1.0"),
                Header.of("ce-id", String.valueOf(id)),
                Header.of("ce-source", "/s"),
                Header.of("content-type", "application/octet-stream")));
        Optional.ofNullable(key).ifPresent(unused -> headers.add(Header.of("ce-partitionkey", key)));
        matched.stream().forEach(subscription -> headers.add(Header.of("ce-s" + subscription, "yes")));
        if (!matched.isEmpty()) {
            headers.add(Header.of("ce-type", "t"));
        }
        String partition = String.valueOf(Math.floorMod(key == null ? id : key.hashCode(), partitionCount));
        Position position = log.add(
                partition,
                new RawRecord(Binding.HTTP, headers, null, bodies.computeIfAbsent(bytes, byte[]::new)),
                1 + id + storedAtOffset);
        DeliveryOracle.Entry entry = new DeliveryOracle.Entry(id, key, partition, position, matched);
        oracle.add(entry);
        byOrigin.put(SimulatedInstance.ENGINE + ":" + partition + ":" + position, entry);
        instances.forEach(SimulatedInstance::wake);
    }

    void appendForAll(int count, int keys) {
        IntStream.range(0, count).forEach(n -> append("k" + n % keys, any -> true));
    }

    void runFor(Duration duration) {
        try {
            time.runFor(duration);
        } finally {
            // A loop's failure also makes its reader throw, and is the more useful of the two.
            checkNoFailure();
        }
        if (stateChanged) {
            stateChanged = false;
            Checkpoints.read(log)
                    .forEach((key, byPartition) -> oracle.checkSaved(
                            key.equals(SubscriptionStateStore.MALFORMED)
                                    ? DeliveryOracle.MALFORMED
                                    : number(key.substring("default/".length())),
                            byPartition,
                            DeliveryOracle.Entry::key));
        }
    }

    int unsettled(int subscription) {
        return oracle.unsettled(subscription).size();
    }

    List<Call> callsOf(int event) {
        return calls.stream().filter(call -> call.event() == event).toList();
    }

    /** Returns a subscription's saved checkpoint in the first partition. */
    CursorCheckpoint saved(int subscription) {
        return Checkpoints.read(log).get("default/s" + subscription).get("0");
    }

    /** Returns one subscription's queues on all shards of all instances. */
    Stream<SubscriptionQueue> queues(int subscription) {
        String key = subscription == DeliveryOracle.MALFORMED
                ? SubscriptionStateStore.MALFORMED
                : "default/s" + subscription;
        return instances.stream()
                .flatMap(instance -> instance.delivery.shards().shards.stream())
                .flatMap(shard -> Stream.ofNullable(shard.existingDispatcher(key)))
                .map(dispatcher -> dispatcher.queue);
    }

    int eventsInMemory(int subscription) {
        return queues(subscription).mapToInt(queue -> queue.window.events()).sum();
    }

    /** Returns whether the subscription's cursors are attached and have no deferred key, and it holds nothing of any pool. */
    boolean isAtRest(int subscription) {
        return queues(subscription)
                .allMatch(queue -> queue.detachedCursors == 0
                        && queue.window.events() == 0
                        && Stream.of(
                                        queue.accounts.eventBytes,
                                        queue.accounts.deferredKeyBytes,
                                        queue.accounts.connections)
                                .allMatch(FairSharePool.Account::isUnused));
    }

    private void checkNoFailure() {
        failures.recent().ifPresent(failure -> {
            throw new AssertionError(failure.description(), failure.cause());
        });
    }

    private void configure(SimulatedInstance instance) {
        instance.delivery.configure(catalog.subscriptions().stream()
                .map(subscription -> new DeliveryTarget(
                        subscription,
                        new Subscriber() {
                            @Override
                            public void send(EncodedEvent encoded, Subscriber.Call call) {
                                sendBatch(List.of(encoded), call);
                            }

                            @Override
                            public void sendBatch(List<EncodedEvent> events, Subscriber.Call call) {
                                answer(instance, number(subscription.name()), events, call);
                            }

                            @Override
                            public Resource resource() {
                                return Resource.CONNECTION;
                            }
                        },
                        null))
                .toList());
        instance.reconciler.setCatalog(catalog);
    }

    /** Does what the deliver and dead-letter routes do. */
    private void route(SimulatedInstance instance, DeliveryAttempt attempt) {
        if (attempt.isDeadLetterOnly()) {
            store(instance, attempt);
            return;
        }
        attempt.send(deliverStep.apply(attempt.event()), failure -> {
            if (failure == null) {
                attempt.finish(null);
            } else {
                store(instance, attempt);
            }
        });
    }

    private void store(SimulatedInstance instance, DeliveryAttempt attempt) {
        DeadLetter deadLetter = attempt.toDeadLetter(null);
        time.after(Duration.ofMillis(5), () -> {
            if (!deadLetterQueueIsUp.getAsBoolean()) {
                attempt.finish(new IOException("the queue is down"));
                return;
            }
            settle(
                    instance,
                    deadLetter.subscription() == null ? DeliveryOracle.MALFORMED : number(deadLetter.subscription()),
                    byOrigin.get(deadLetter.origin()));
            deadLetters.add(deadLetter);
            attempt.markStored();
            attempt.finish(null);
        });
    }

    private void answer(SimulatedInstance instance, int subscription, List<EncodedEvent> events, Subscriber.Call call) {
        List<DeliveryOracle.Entry> sent = events.stream()
                .map(encoded ->
                        oracle.entries.get(Integer.parseInt(encoded.event().getId())))
                .toList();
        DeliveryOracle.Entry first = sent.get(0);
        oracle.onSent(subscription, sent);
        sent.forEach(entry -> oracle.require(owns(instance, entry), "sent without ownership", subscription, entry));
        Set<List<Object>> keys = sent.stream()
                .filter(entry ->
                        entry.key() != null && known.get(subscription).spec().ordering() != Ordering.NONE)
                .map(entry -> List.<Object>of(instance, oracle.orderingKey(subscription, entry)))
                .collect(Collectors.toSet());
        oracle.require(
                !oracle.checksOrder || Collections.disjoint(runningKeys, keys),
                "sent while its key was busy",
                subscription,
                first);
        runningKeys.addAll(keys);
        oracle.require(
                inFlight.merge(List.of(instance, subscription), 1, Integer::sum) <= maxConcurrency.get(subscription),
                "sent past the concurrency",
                subscription,
                first);
        peakCalls = Math.max(peakCalls, ++callsInFlight);
        Reply scripted = script.answer(subscription, first.id());
        Reply reply = scripted == null ? Reply.unavailable("time is up") : scripted;
        sent.forEach(entry -> calls.add(new Call(subscription, entry.id(), time.elapsed(), reply)));
        time.after(
                scripted == null
                        ? known.get(subscription).subscriber().timeout()
                        : latency.apply(subscription, first.id()),
                () -> {
                    runningKeys.removeAll(keys);
                    inFlight.merge(List.of(instance, subscription), -1, Integer::sum);
                    callsInFlight--;
                    if (reply.isAccepted()) {
                        sent.forEach(entry -> settle(instance, subscription, entry));
                    }
                    call.complete(reply);
                });
    }

    private void settle(SimulatedInstance instance, int subscription, DeliveryOracle.Entry entry) {
        oracle.onSettled(subscription, entry, !owns(instance, entry));
    }

    private boolean owns(SimulatedInstance instance, DeliveryOracle.Entry entry) {
        return instance.equals(log.owners.get(entry.partition()));
    }

    private static int number(String name) {
        return Integer.parseInt(name.substring(1));
    }
}
