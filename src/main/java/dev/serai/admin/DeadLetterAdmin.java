package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;

import dev.serai.config.store.RequestRejectedException;
import dev.serai.deadletter.Failure;
import dev.serai.json.SafeText;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads the dead letters that one caller may see. Each call scans the dead letters that exist when the call begins. Blocks.
 *
 * @param seesUndecodable whether the caller also sees the dead letters whose bodies cannot be decoded
 * @param cancelled ends a scan early once it returns true
 */
public record DeadLetterAdmin(AdminContext bus, String namespace, boolean seesUndecodable, BooleanSupplier cancelled) {

    /**
     * One page of the selected dead letters.
     *
     * @param items sorted by time
     * @param truncated whether more dead letters matched than the limit allows
     * @param next the cursor of the next page. It is null on the last page, and if the items need not be the oldest.
     * @param whyIncomplete why the scan may have missed dead letters, or null
     * @param hiddenByOthers whether another reader of the queue is a likely cause of {@code whyIncomplete}
     * @param conditionsFailed whether a condition that failed is a cause of {@code whyIncomplete}
     */
    public record Page<T>(
            List<T> items,
            boolean truncated,
            @Nullable String next,
            @Nullable String whyIncomplete,
            boolean hiddenByOthers,
            boolean conditionsFailed) {}

    /** The selected dead letters of one subscription that have one reason. {@code subscription} is null for those that name none. */
    public record Total(
            @Nullable String subscription, Failure.Reason reason, long count, Instant oldest, Instant newest) {
        private Total plus(Total other) {
            return new Total(
                    subscription,
                    reason,
                    count + other.count,
                    Collections.min(List.of(oldest, other.oldest)),
                    Collections.max(List.of(newest, other.newest)));
        }
    }

    /** {@code items} has the largest first. If {@code whyIncomplete} is not null, the counts may be too low. */
    public record Totals(List<Total> items, @Nullable String whyIncomplete) {}

    /** The cursor before the first dead letter. */
    public static final String FIRST_PAGE = "start";

    /** SQS must be read whole to find its oldest dead letters. A listing without a cursor gives that up after this many. */
    private static final int MAX_UNORDERED_READS = 1000;

    /**
     * Returns the oldest selected dead letters after the cursor. Without a cursor, a long queue that has no order gives some of them.
     *
     * @param projection is all that is kept of each dead letter, because bodies can be large
     */
    public <T> Page<T> list(
            DeadLetterSelection selection,
            int limit,
            @Nullable String cursor,
            Function<ParsedDeadLetter, T> projection) {
        if (limit < 1) {
            throw new IllegalArgumentException("limit must be 1 or more");
        }
        DeadLetterCursor after = cursor == null || cursor.equals(FIRST_PAGE) ? null : DeadLetterCursor.parse(cursor);
        NavigableMap<DeadLetterCursor, T> oldest = new TreeMap<>();
        boolean truncated = false;
        long read = 0;
        try (DeadLetterScan scan = openScan(selection)) {
            if (after != null) {
                scan.skipTo(after.time());
            }
            List<ParsedDeadLetter> page;
            boolean stopsEarly;
            do {
                page = scan.nextPage();
                read += page.size();
                for (ParsedDeadLetter parsed : page) {
                    DeadLetterCursor place = DeadLetterCursor.of(parsed);
                    if ((after == null || place.compareTo(after) > 0) && scan.isSelected(parsed)) {
                        oldest.put(place, projection.apply(parsed));
                    }
                    if (oldest.size() > limit) {
                        oldest.pollLastEntry();
                        truncated = true;
                    }
                }
                stopsEarly = selection.id() != null
                        ? !oldest.isEmpty()
                        : truncated && (scan.isOrdered() || (cursor == null && read > MAX_UNORDERED_READS));
            } while (!page.isEmpty() && !stopsEarly);
            return new Page<>(
                    List.copyOf(oldest.values()),
                    truncated,
                    truncated && (scan.isOrdered() || !stopsEarly)
                            ? oldest.lastKey().encode()
                            : null,
                    stopsEarly ? scan.conditionFailures() : scan.coverage().whyIncomplete(),
                    !stopsEarly && scan.mayHaveMissedHiddenDeadLetters(),
                    scan.conditionFailures() != null);
        }
    }

    /**
     * Returns the first page with the bodies, for a caller that cannot pass on why a scan was incomplete.
     *
     * @throws RequestRejectedException if fewer than {@code limit} were found while another reader hides some dead letters, or if none
     *     was found and a condition has failed
     */
    public Page<ParsedDeadLetter> read(DeadLetterSelection selection, int limit) {
        Page<ParsedDeadLetter> page = list(selection, limit, null, parsed -> parsed);
        if (page.hiddenByOthers() && page.items().size() < limit) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.CONFLICT,
                    "some dead letters could not be read: " + page.whyIncomplete());
        }
        if (page.conditionsFailed() && page.items().isEmpty()) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.INVALID, "no dead letter matches, but " + page.whyIncomplete());
        }
        return page;
    }

    /** Returns the dead letter with this id, or throws a {@link RequestRejectedException}. */
    public ParsedDeadLetter get(String id) {
        Page<ParsedDeadLetter> page = read(DeadLetterSelection.ofId(id), 1);
        return page.items().stream()
                .findFirst()
                .orElseThrow(() -> new RequestRejectedException(
                        RequestRejectedException.Kind.NOT_FOUND,
                        "there is no dead letter " + SafeText.quote(id)
                                + (page.whyIncomplete() == null ? "" : ", but " + page.whyIncomplete())));
    }

    /** Counts the selected dead letters by subscription and reason. This reads the whole queue. */
    public Totals totals(DeadLetterSelection selection) {
        Map<String, Total> totals = new TreeMap<>();
        try (DeadLetterScan scan = openScan(selection)) {
            for (List<ParsedDeadLetter> page = scan.nextPage(); !page.isEmpty(); page = scan.nextPage()) {
                page.stream()
                        .filter(scan::isSelected)
                        .map(ParsedDeadLetter::deadLetter)
                        .forEach(each -> totals.merge(
                                requireNonNullElse(each.subscription(), "") + " "
                                        + each.failure().reason(),
                                new Total(each.subscription(), each.failure().reason(), 1, each.time(), each.time()),
                                Total::plus));
            }
            return new Totals(
                    totals.values().stream()
                            .sorted(Comparator.comparingLong(Total::count).reversed())
                            .toList(),
                    scan.coverage().whyIncomplete());
        }
    }

    DeadLetterScan openScan(DeadLetterSelection selection) {
        return new DeadLetterScan(
                bus,
                selection,
                parsed -> parsed.namespace().equals(namespace) && (seesUndecodable || parsed.event() != null),
                cancelled);
    }
}
