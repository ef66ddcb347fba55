package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.engine.State;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Where the subscriptions of a bus stand in an engine, by its state alone, and so also those that it no longer has. */
public final class Positions {
    private Positions() {}

    /** By {@code NAMESPACE/NAME}, and then by partition. One that has no position in a partition is at its start. */
    public static Map<String, Map<String, Position>> read(State state) {
        Map<String, Map<String, Position>> all = withMalformed(state);
        all.remove(Roster.MALFORMED);
        return all;
    }

    /** Where each began in one partition, or was last moved to. One that reads it from its beginning is left out. */
    public static Map<String, Position> starts(State state, String partition) {
        Map<String, Position> starts = new HashMap<>();
        Roster.enrolments(state.read(Roster.PREFIX))
                .forEach((key, enrolment) -> Optional.ofNullable(
                                enrolment.positions().get(partition))
                        .ifPresent(start -> starts.put(key, start)));
        return starts;
    }

    /** Deletes a subscription's position, and says whether it had one. If it comes back, it starts anew. */
    public static boolean forget(State state, String subscription) {
        String key = Roster.PREFIX + subscription;
        for (State.Entry entry = state.get(key); !entry.value().isEmpty(); entry = state.get(key)) {
            if (!state.write(Map.of(key, new State.Entry("", entry.version()))).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** With the check for malformed records, which needs the log for as long as any subscription does. */
    static Map<String, Map<String, Position>> withMalformed(State state) {
        Map<String, Checkpoint> checkpoints = new HashMap<>();
        state.read(Checkpoint.PREFIX)
                .forEach((key, entry) ->
                        checkpoints.put(key.substring(Checkpoint.PREFIX.length()), Checkpoint.parse(key, entry)));
        Map<String, Map<String, Position>> all = new TreeMap<>();
        Roster.enrolments(state.read(Roster.PREFIX)).forEach((key, enrolment) -> {
            Map<String, Position> at = new TreeMap<>(enrolment.positions());
            checkpoints.forEach((partition, checkpoint) -> Optional.ofNullable(
                            checkpoint.positions().get(enrolment.serial()))
                    .ifPresent(position -> at.put(partition, position)));
            all.put(key, at);
        });
        if (all.keySet().stream().noneMatch(key -> key.contains("/"))) {
            all.clear();
        }
        return all;
    }
}
