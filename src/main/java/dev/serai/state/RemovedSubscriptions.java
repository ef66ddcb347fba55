package dev.serai.state;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Subscription;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import dev.serai.json.SafeText;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles the positions that an engine keeps for subscriptions which the bus no longer declares.
 *
 * <p>A new subscription without {@code stream} copies the position of a removed subscription with the same subscriber
 * address, so that renaming keeps the backlog. The old state is marked and not deleted, because an old instance in a rolling
 * update may still use it. Any other removed subscription is <em>abandoned</em>: it keeps its position and is reported.
 * Thread-safe; blocks.
 */
public final class RemovedSubscriptions {
    /**
     * The backlog of an abandoned subscription. {@code records} is null if the engine is unavailable or does not count its
     * records.
     */
    public record Backlog(
            String name, String engine, @Nullable Long records) {}

    private static final Logger LOG = LoggerFactory.getLogger(RemovedSubscriptions.class);

    /** Every instance has noticed a deletion after this time, so the subscription state can be erased. */
    private static final Duration DELETED_STATE_RETENTION = Duration.ofMinutes(10);

    private static final int MAX_COUNTED_IN_LOG = 5;

    private final String engine;
    private final Log log;
    private final SubscriptionStateStore stateStore;
    private final PositionCommands commands;
    private final Clock clock;
    private volatile Set<String> abandoned = Set.of();

    RemovedSubscriptions(
            String engine, Log log, SubscriptionStateStore stateStore, PositionCommands commands, Clock clock) {
        this.engine = engine;
        this.log = log;
        this.stateStore = stateStore;
        this.commands = commands;
        this.clock = clock;
    }

    /** Returns the backlog of each abandoned subscription of a namespace. */
    public List<Backlog> backlogs(String namespace) {
        String prefix = namespace + "/";
        List<String> keys = abandonedKeys(prefix);
        if (keys.isEmpty()) {
            return List.of();
        }
        try {
            Map<String, Map<String, Position>> saved = SavedPositions.read(log.state());
            Map<String, Position> starts = log.starts();
            Map<String, Position> ends = log.countsRecords() ? log.ends() : null;
            return keys.stream()
                    .filter(saved::containsKey)
                    .map(key -> new Backlog(
                            key.substring(prefix.length()),
                            engine,
                            ends == null ? null : (Long) lag(requireNonNull(saved.get(key)), starts, ends)))
                    .toList();
        } catch (RuntimeException unavailable) {
            return uncountedBacklogs(namespace);
        }
    }

    /** Returns the same as {@link #backlogs}, without the numbers of records. Does not block. */
    public List<Backlog> uncountedBacklogs(String namespace) {
        String prefix = namespace + "/";
        return abandonedKeys(prefix).stream()
                .map(key -> new Backlog(key.substring(prefix.length()), engine, null))
                .toList();
    }

    private List<String> abandonedKeys(String prefix) {
        return abandoned.stream().filter(key -> key.startsWith(prefix)).sorted().toList();
    }

    /**
     * Marks the states of removed subscriptions. Call it before the subscriptions of {@code next} are registered.
     * {@code previous} is null when the instance starts.
     */
    void reconcile(Catalog next, @Nullable Catalog previous) {
        Set<String> declared = next.declaredSubscriptions();
        while (true) {
            Map<String, StateStore.Entry> entries = log.state().read(SubscriptionStateStore.PREFIX);
            Map<String, SubscriptionState> states = SubscriptionStateStore.parseAll(entries);
            Map<String, SubscriptionState> removed = new TreeMap<>(states);
            removed.keySet().removeIf(key -> declared.contains(key) || key.equals(SubscriptionStateStore.MALFORMED));
            Map<String, SubscriptionState> marked = new HashMap<>();
            Map<String, SubscriptionState> successors = takeOver(next, previous, states, removed, marked);
            removed.forEach((key, saved) -> {
                if (saved.removal() == null) {
                    marked.putIfAbsent(key, saved.withRemoval(new Removal(Removal.Kind.ABANDONED, clock.millis())));
                }
            });
            // A crash between these two writes leaves the old position in force, which loses nothing.
            if (writeAll(successors, entries) && writeAll(marked, entries)) {
                eraseDeleted(removed, entries);
                removed.putAll(marked);
                removed.values().removeIf(saved -> !saved.needsLog());
                reportAbandoned(removed);
                return;
            }
        }
    }

    /**
     * Returns the states of the new subscriptions that take over positions, and adds the old states, marked as renamed, to
     * {@code marked}.
     */
    private Map<String, SubscriptionState> takeOver(
            Catalog next,
            @Nullable Catalog previous,
            Map<String, SubscriptionState> states,
            Map<String, SubscriptionState> removed,
            Map<String, SubscriptionState> marked) {
        Map<String, List<String>> removedByAddress = new HashMap<>();
        removed.forEach((key, saved) -> {
            if (saved.needsLog() && saved.addressDigest() != null) {
                removedByAddress
                        .computeIfAbsent(saved.addressDigest(), unused -> new ArrayList<>())
                        .add(key);
            }
        });
        if (removedByAddress.isEmpty()) {
            return Map.of();
        }
        Map<String, Checkpoint> checkpoints = Checkpoint.readAll(log.state());
        IdentityHashMap<List<String>, Map<String, Position>> earliest = new IdentityHashMap<>();
        Map<String, SubscriptionState> successors = new HashMap<>();
        for (Subscription subscription : next.subscriptions()) {
            SubscriptionState existing = states.get(subscription.key());
            boolean isNew = (previous == null || previous.subscription(subscription.key()) == null)
                    && (existing == null || !existing.needsLog());
            List<String> predecessors = isNew && !subscription.hasExplicitStart()
                    ? removedByAddress.get(subscription.addressDigest())
                    : null;
            if (predecessors != null) {
                successors.put(
                        subscription.key(),
                        SubscriptionStateStore.initialState(
                                subscription,
                                earliest.computeIfAbsent(
                                        predecessors,
                                        keys -> keys.stream()
                                                .map(key -> commands.positions(
                                                        key, requireNonNull(removed.get(key)), checkpoints))
                                                .reduce(SavedPositions::earliestOfOwners)
                                                .orElseThrow())));
                LOG.info(
                        "{}: continues in the engine {} where {} stopped, which had the same subscriber address",
                        subscription,
                        engine,
                        SafeText.of(String.join(", ", predecessors), 300));
            }
        }
        Removal renamed = new Removal(Removal.Kind.RENAMED, clock.millis());
        earliest.keySet()
                .forEach(keys -> keys.forEach(
                        key -> marked.put(key, requireNonNull(removed.get(key)).withRemoval(renamed))));
        return successors;
    }

    private boolean writeAll(Map<String, SubscriptionState> states, Map<String, StateStore.Entry> before) {
        return states.isEmpty() || stateStore.write(states, before).size() == states.size();
    }

    private void eraseDeleted(Map<String, SubscriptionState> removed, Map<String, StateStore.Entry> entries) {
        Map<String, StateStore.Entry> erasures = new HashMap<>();
        removed.forEach((key, saved) -> {
            if (saved.isRemoved(Removal.Kind.DELETED)
                    && clock.millis() - requireNonNull(saved.removal()).at() > DELETED_STATE_RETENTION.toMillis()) {
                erasures.put(
                        SubscriptionStateStore.PREFIX + key,
                        new StateStore.Entry(
                                "",
                                requireNonNull(entries.get(SubscriptionStateStore.PREFIX + key))
                                        .version()));
            }
        });
        if (!erasures.isEmpty()) {
            log.state().write(erasures);
        }
    }

    private void reportAbandoned(Map<String, SubscriptionState> current) {
        List<String> added = current.keySet().stream()
                .filter(key -> !abandoned.contains(key))
                .toList();
        abandoned = Set.copyOf(current.keySet());
        if (!added.isEmpty()) {
            Map<String, Checkpoint> checkpoints = Checkpoint.readAll(log.state());
            String backlogs = added.stream()
                    .limit(MAX_COUNTED_IN_LOG)
                    .map(key -> SafeText.of(key, 130) + " with "
                            + PositionChange.toEnd(
                                            log, commands.positions(key, requireNonNull(current.get(key)), checkpoints))
                                    .count())
                    .collect(Collectors.joining(", "));
            LOG.warn(
                    "Engine {} keeps the backlog of subscriptions that this instance does not declare: {}{}. Declare a subscription again to deliver its backlog, or drop the backlog with serai positions --delete.",
                    engine,
                    backlogs,
                    added.size() > MAX_COUNTED_IN_LOG ? " and " + (added.size() - MAX_COUNTED_IN_LOG) + " more" : "");
        }
    }

    private static long lag(Map<String, Position> positions, Map<String, Position> starts, Map<String, Position> ends) {
        return SavedPositions.latest(positions, starts).entrySet().stream()
                .mapToLong(entry -> Math.max(
                        0,
                        ends.getOrDefault(entry.getKey(), entry.getValue()).offset()
                                - entry.getValue().offset()))
                .sum();
    }
}
