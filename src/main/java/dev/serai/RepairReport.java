package dev.serai;

import dev.serai.admin.DeadLetterRepair;
import org.jspecify.annotations.Nullable;

/**
 * The counts of one repair.
 *
 * @param matched the dead letters that were selected, except those that another repair or a purge had claimed
 * @param repaired the dead letters whose events were delivered, and which were then deleted
 * @param failed the dead letters whose events failed again, and which were stored again with a higher attempt count
 * @param skipped the dead letters that were deleted because the handler or the subscription's filter skipped their events
 * @param held the dead letters that were left as they were, because the subscription takes no events now or a new dead letter could not be stored
 * @param incomplete why the scan may have missed dead letters or has left some to another repair, or null
 */
public record RepairReport(
        long matched,
        long repaired,
        long failed,
        long skipped,
        long held,
        @Nullable String incomplete) {
    static RepairReport of(DeadLetterRepair.Counts counts, @Nullable String incomplete) {
        return new RepairReport(
                counts.matched(), counts.repaired(), counts.failed(), counts.filtered(), counts.held(), incomplete);
    }
}
