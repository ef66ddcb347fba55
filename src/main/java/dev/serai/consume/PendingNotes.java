package dev.serai.consume;

import dev.serai.state.SettlementNote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The {@link SettlementNote}s that wait for the next checkpoint. A partition's gaps with the same cause and serial are merged. Thread-safe. */
final class PendingNotes {
    private static final int MAX_SEPARATE_GAPS = 16;

    private Map<String, List<SettlementNote>> byPartition = new HashMap<>();

    synchronized void add(String partition, SettlementNote note) {
        List<SettlementNote> notes = byPartition.computeIfAbsent(partition, unused -> new ArrayList<>());
        if (note instanceof SettlementNote.Gap gap) {
            for (int i = 0; i < notes.size(); i++) {
                if (notes.get(i) instanceof SettlementNote.Gap earlier
                        && earlier.cause() == gap.cause()
                        && (earlier.serial() == gap.serial() || notes.size() >= MAX_SEPARATE_GAPS)) {
                    notes.set(i, earlier.span(gap));
                    return;
                }
            }
        }
        notes.add(note);
    }

    synchronized Map<String, List<SettlementNote>> take() {
        Map<String, List<SettlementNote>> taken = byPartition;
        byPartition = new HashMap<>();
        return taken;
    }
}
