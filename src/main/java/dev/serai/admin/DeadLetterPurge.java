package dev.serai.admin;

import java.util.List;
import java.util.function.Consumer;

/** Deletes the selected dead letters, except those that another repair or purge has claimed. Blocks, and is not thread-safe. */
public final class DeadLetterPurge {
    /** The dead letters that were read, selected and deleted so far. A dry run deletes none. */
    public record Counts(long scanned, long matched, long deleted) {}

    public record Result(Counts counts, ScanCoverage coverage) {}

    private final DeadLetterAdmin deadLetters;
    private final DeadLetterSelection selection;
    private final boolean dryRun;
    private final ProgressThrottle progress;
    private long scanned;
    private long matched;
    private long deleted;

    /** {@code onProgress} gets the counts so far, about twice a second. */
    public DeadLetterPurge(
            DeadLetterAdmin deadLetters, DeadLetterSelection selection, boolean dryRun, Consumer<Counts> onProgress) {
        this.deadLetters = deadLetters;
        this.selection = selection;
        this.dryRun = dryRun;
        this.progress = new ProgressThrottle(() -> onProgress.accept(counts()));
    }

    public Result run() {
        try (DeadLetterScan scan = deadLetters.openScan(selection)) {
            for (List<ParsedDeadLetter> page = scan.nextPage(); !page.isEmpty(); page = scan.nextPage()) {
                scanned += page.size();
                progress.reportIfDue();
                List<ParsedDeadLetter> selected =
                        page.stream().filter(scan::isSelected).toList();
                for (ParsedDeadLetter claimed : scan.claim(selected, parsed -> parsed, parsed -> null, dryRun)) {
                    matched++;
                    // Reporting can block on a slow client, so the claim is checked afterwards.
                    progress.reportIfDue();
                    if (!dryRun) {
                        scan.checkClaim(claimed);
                        scan.delete(claimed.id());
                        deleted++;
                    }
                }
            }
            return new Result(counts(), scan.coverage());
        }
    }

    private Counts counts() {
        return new Counts(scanned, matched, deleted);
    }
}
