package dev.serai.consume;

import dev.serai.state.SettlementNote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The {@link SettlementNote}s that wait for the next checkpoint. Gaps are merged so that they take little memory. Thread-safe. */
final class PendingNotes {
    private static final int MAX_SEPARATE_GAPS = 64;

    private Map<String, List<SettlementNote>> byPartition = new HashMap<>();

    synchronized void add(String partition, SettlementNote note) {
        List<SettlementNote> notes = byPartition.computeIfAbsent(partition, unused -> new ArrayList<>());
        if (note instanceof SettlementNote.Gap gap) {
            boolean merge = gap.serial() == SettlementNote.Gap.ALL_SERIALS || notes.size() >= MAX_SEPARATE_GAPS;
            for (int i = 0; merge && i < notes.size(); i++) {
                if (notes.get(i) instanceof SettlementNote.Gap earlier && earlier.cause() == gap.cause()) {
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
