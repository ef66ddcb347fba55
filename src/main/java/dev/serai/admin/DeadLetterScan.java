package dev.serai.admin;

import dev.serai.config.store.RequestRejectedException;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.search.RecordMatcher;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One caller's scan, page by page, of the dead letters that exist when the scan begins. Blocks, and is not thread-safe. */
final class DeadLetterScan implements AutoCloseable {
    /** Whether a dead letter is selected. That is unknown if a condition fails on it. */
    enum Selected {
        YES,
        NO,
        UNKNOWN
    }

    private final DeadLetterSelection selection;
    private final RecordMatcher matcher;
    private final Predicate<ParsedDeadLetter> visible;
    private final BooleanSupplier cancelRequested;
    private final DeadLetterQueue.Scan scan;
    private final List<String> deletions = new ArrayList<>();
    private long claimedByOthers;
    private boolean cancelled;
    private boolean abandoned;

    DeadLetterScan(
            AdminContext bus,
            DeadLetterSelection selection,
            Predicate<ParsedDeadLetter> visible,
            BooleanSupplier cancelRequested) {
        this.selection = selection;
        this.matcher = new RecordMatcher(selection.conditions());
        this.visible = visible;
        this.cancelRequested = cancelRequested;
        try {
            scan = bus.deadLetters().scan(bus.clock().instant());
        } catch (DeadLetterQueue.Busy e) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.CONFLICT,
                    "another listing or repair is reading the queue; try again when it has ended");
        }
    }

    /** Returns the next dead letters that the caller may see. The list is empty at the end, and once the scan is cancelled. */
    List<ParsedDeadLetter> nextPage() {
        while (!isCancelled()) {
            flushDeletions();
            List<DeadLetterQueue.Stored> page = scan.next();
            List<ParsedDeadLetter> visiblePage =
                    page.stream().map(ParsedDeadLetter::of).filter(visible).toList();
            if (page.isEmpty() || !visiblePage.isEmpty()) {
                return visiblePage;
            }
        }
        return List.of();
    }

    /** Tests a dead letter against the selection. Call this once for each dead letter, because the failures are counted. */
    Selected select(ParsedDeadLetter parsed) {
        if (!selection.matchesFields(parsed)) {
            return Selected.NO;
        }
        RecordMatcher.Result result = matcher.test(parsed);
        return result.matches() ? Selected.YES : result.unknown() ? Selected.UNKNOWN : Selected.NO;
    }

    boolean isSelected(ParsedDeadLetter parsed) {
        return select(parsed) == Selected.YES;
    }

    /** See {@link DeadLetterQueue.Scan#isOrdered}. */
    boolean isOrdered() {
        return scan.isOrdered();
    }

    /** See {@link DeadLetterQueue.Scan#skipTo}. */
    void skipTo(Instant time) {
        scan.skipTo(time);
    }

    /** Says on which dead letters a condition has failed so far, or returns null if none has. */
    @Nullable
    String conditionFailures() {
        return matcher.failures().describe("dead letter");
    }

    /**
     * Claims dead letters of the latest page, and returns the items whose dead letters this scan may deliver or delete. A dry run claims
     * nothing, and leaves out the dead letters that another scan has claimed.
     */
    <T> List<T> claim(
            List<T> items,
            Function<T, ParsedDeadLetter> deadLetterOf,
            Function<T, @Nullable String> orderingKeyOf,
            boolean dryRun) {
        Set<String> granted = dryRun
                ? Set.of()
                : scan.claim(items.stream()
                        .map(item -> new DeadLetterQueue.Claim(
                                deadLetterOf.apply(item).id(), orderingKeyOf.apply(item)))
                        .toList());
        List<T> claimed = items.stream()
                .filter(item -> dryRun
                        ? !deadLetterOf.apply(item).claimed()
                        : granted.contains(deadLetterOf.apply(item).id()))
                .toList();
        claimedByOthers += items.size() - claimed.size();
        return claimed;
    }

    /** Throws a {@link RequestRejectedException} if another scan may have taken the dead letter since this scan claimed it. */
    void checkClaim(ParsedDeadLetter parsed) {
        if (!scan.holds(parsed.id())) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.UNAVAILABLE,
                    "the claim on a dead letter has lapsed, because the queue did not confirm its renewal in time; "
                            + "no dead letter is lost, so run the command again");
        }
    }

    /** Schedules the deletion of a claimed dead letter, which happens before the next page is read or when the scan is closed. */
    void delete(String id) {
        deletions.add(id);
    }

    /** Makes {@link #close} let the claims expire instead of releasing them, because deliveries are still in flight. */
    void abandon() {
        abandoned = true;
    }

    boolean isCancelled() {
        cancelled = cancelled || cancelRequested.getAsBoolean();
        return cancelled;
    }

    /** Returns what the scan has left out. Call this after the last page. */
    ScanCoverage coverage() {
        String reasons = Stream.of(whyIncomplete(), conditionFailures())
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; also, "));
        return new ScanCoverage(claimedByOthers, reasons.isEmpty() ? null : reasons);
    }

    /** Returns whether another reader may have hidden dead letters from this scan. Call this after the last page. */
    boolean mayHaveMissedHiddenDeadLetters() {
        return scan.mayHaveMissedHiddenMessages();
    }

    private @Nullable String whyIncomplete() {
        if (cancelled) {
            return "it was cancelled";
        }
        return claimedByOthers > 0
                ? "another repair or purge had claimed " + claimedByOthers
                        + " of the dead letters, or earlier ones with the same keys; list the dead letters when it has ended"
                : scan.whyIncomplete();
    }

    @Override
    public void close() {
        // The AWS SDK refuses calls from an interrupted thread. A repaired dead letter that was not deleted would be
        // delivered again.
        boolean interrupted = Thread.interrupted();
        boolean release = false;
        try {
            flushDeletions();
            release = !abandoned;
        } finally {
            try {
                if (release) {
                    scan.close();
                } else {
                    scan.abandon();
                }
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private void flushDeletions() {
        // After a failure, close() tries once more.
        scan.delete(List.copyOf(deletions));
        deletions.clear();
    }
}
