package dev.serai.state;

import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads and combines the positions that a bus has saved in an engine. It needs only the state store, so it also finds the
 * subscriptions that the bus no longer declares.
 */
public final class SavedPositions {
    private SavedPositions() {}

    /**
     * Returns the positions by {@code NAMESPACE/NAME} and then by partition. A subscription is at the start of a partition
     * that is missing.
     */
    public static Map<String, Map<String, Position>> read(StateStore state) {
        Map<String, Map<String, Position>> all = readWithMalformedCheck(state);
        all.remove(SubscriptionStateStore.MALFORMED);
        return all;
    }

    /** Returns the subscriptions that an instance of the bus has run without, and whose positions no other subscription took over. */
    public static Set<String> abandoned(StateStore state) {
        Map<String, SubscriptionState> states =
                SubscriptionStateStore.parseAll(state.read(SubscriptionStateStore.PREFIX));
        states.values().removeIf(saved -> !saved.isRemoved(Removal.Kind.ABANDONED));
        return states.keySet();
    }

    /** Deletes a subscription's position. If the subscription is declared again, it starts like a new one. */
    public static void delete(StateStore state, String subscription) {
        String key = SubscriptionStateStore.PREFIX + subscription;
        for (StateStore.Entry entry = state.get(key); !entry.value().isEmpty(); entry = state.get(key)) {
            state.write(Map.of(key, new StateStore.Entry("", entry.version())));
        }
    }

    /**
     * Returns the same as {@link #read}, and also the positions of the check for malformed records. That check needs the log
     * for as long as any subscription does.
     */
    static Map<String, Map<String, Position>> readWithMalformedCheck(StateStore state) {
        Map<String, Checkpoint> checkpoints = Checkpoint.readAll(state);
        Map<String, Map<String, Position>> all = new TreeMap<>();
        SubscriptionStateStore.parseAll(state.read(SubscriptionStateStore.PREFIX))
                .forEach((key, subscriptionState) -> {
                    if (subscriptionState.needsLog()) {
                        all.put(key, of(subscriptionState, checkpoints));
                    }
                });
        if (all.keySet().stream().allMatch(SubscriptionStateStore.MALFORMED::equals)) {
            all.clear();
        }
        return all;
    }

    /** Returns a position owner's saved position in each partition. The owner is at the start of a partition that is missing. */
    static Map<String, Position> of(SubscriptionState subscriptionState, Map<String, Checkpoint> checkpoints) {
        Map<String, Position> positions = new TreeMap<>(subscriptionState.positions());
        checkpoints.forEach((partition, checkpoint) -> Optional.ofNullable(
                        checkpoint.positions().get(subscriptionState.serial()))
                .ifPresent(position -> positions.put(partition, position)));
        return positions;
    }

    /** Returns the current positions, moved back to the target in each partition where the target is earlier. */
    static Map<String, Position> earliest(Map<String, Position> current, Map<String, Position> target) {
        Map<String, Position> positions = new TreeMap<>(current);
        positions.replaceAll((partition, position) -> position.min(target.getOrDefault(partition, position)));
        return positions;
    }

    /** Returns the current positions, moved forward to the target in each partition where the target is later. */
    static Map<String, Position> latest(Map<String, Position> current, Map<String, Position> target) {
        Map<String, Position> positions = new TreeMap<>(current);
        target.forEach((partition, position) -> positions.merge(partition, position, Position::max));
        return positions;
    }

    /**
     * Returns the earlier of two owners' positions in each partition. A partition that either owner reads from its start is
     * left out.
     */
    static Map<String, Position> earliestOfOwners(Map<String, Position> one, Map<String, Position> other) {
        Map<String, Position> positions = earliest(one, other);
        positions.keySet().retainAll(other.keySet());
        return positions;
    }
}
