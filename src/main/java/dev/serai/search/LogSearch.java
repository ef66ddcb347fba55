package dev.serai.search;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.Position;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One search through the logs of some engines. The search seeks by time, joins no consumer group and writes nothing. Blocks, and is not thread-safe. */
public final class LogSearch {
    private static final int MAX_NEAR_MISSES = 3;
    /** Smaller than usual, because many more searches follow the end of a log at once than read back through it. */
    private static final int FOLLOW_READ_BYTES = 512 << 10;

    private static final long FAILURE_REPORT_NANOS = Duration.ofSeconds(10).toNanos();
    private static final int EARLIER_RECORDS_PER_TURN = 2000;
    private static final int MAX_EARLIER_RECORDS = 100_000;
    /** A match before the range is only a hint unless the range widens, so fewer records are read for it. */
    private static final int MAX_EARLIER_RECORDS_FOR_HINT = 10_000;

    private final List<SearchSource> sources;
    private final SearchQuery query;
    private final Predicate<SearchHit> visible;
    private final BooleanSupplier cancelRequested;
    private final RecordMatcher matcher;
    /** Where new records begin in each partition. */
    private final Map<SearchSource, Map<String, Position>> ends = new HashMap<>();
    /** How far back each partition has been read. */
    private final Map<SearchSource, Map<String, Position>> readFrom = new HashMap<>();

    private final Deque<SearchResult.NearMiss> nearMisses = new ArrayDeque<>();
    private long recordsRead;
    private long nonEvents;
    private long earlierRecordsRead;
    private boolean cancelled;

    /** Notes the present end of each log. A record that fails the test {@code visible} is neither counted nor returned. */
    public LogSearch(
            List<SearchSource> sources, SearchQuery query, Predicate<SearchHit> visible, BooleanSupplier cancelled) {
        this.sources = sources;
        this.query = query;
        this.visible = visible;
        this.cancelRequested = cancelled;
        this.matcher = new RecordMatcher(query.conditions());
        sources.forEach(source -> ends.put(source, source.log().ends()));
    }

    /** Searches the time range, and then waits for new records for the query's wait time if nothing has matched. */
    public SearchResult find(Instant now) {
        TopHits top = new TopHits(query.pick(), query.maxHits());
        Instant from = TopHits.keepsNewest(query.pick())
                ? newestTime(now)
                : query.range().since();
        boolean complete = readBackwards(from, top::add, top::isFull);
        boolean widened = top.isEmpty() && query.range().widens();
        if (widened) {
            readEarlier(MAX_EARLIER_RECORDS, matcher, top);
        }
        long deadline = System.nanoTime() + query.waitTime().toNanos();
        while (top.isEmpty() && System.nanoTime() - deadline < 0 && awaitNextPoll()) {
            readNewRecords(top::add);
        }
        TopHits earlier = new TopHits(SearchQuery.Pick.LATEST, 1);
        if (top.isEmpty() && !widened && query.cursor() == null) {
            readEarlier(MAX_EARLIER_RECORDS_FOR_HINT, new RecordMatcher(query.conditions()), earlier);
        }
        List<SearchHit> hits = top.oldestFirst();
        boolean hasNextPage = query.pick() == SearchQuery.Pick.ALL && top.hasDropped() && !cancelled && !widened;
        return new SearchResult(
                hits,
                coverage(
                        complete && !(TopHits.keepsNewest(query.pick()) ? top.hasDropped() : top.isFull()),
                        earlier.isEmpty() ? null : earlier.oldestFirst().get(0),
                        hits.isEmpty() && !cancelled ? query.waitTime() : Duration.ZERO),
                hits.isEmpty() ? List.copyOf(nearMisses) : List.of(),
                hasNextPage
                        ? cursorAfter(
                                top, Collections.min(List.of(from, hits.get(0).storedAt())))
                        : null);
    }

    /** Passes every match in the time range to the visitor, newer parts of the range first. */
    public SearchCoverage visit(Instant now, Consumer<SearchHit> visitor) {
        return coverage(readBackwards(newestTime(now), wantingAll(visitor), () -> false), null, Duration.ZERO);
    }

    /**
     * Passes each new match to the visitor until the search is cancelled.
     *
     * @param onFailures gets the failures so far when there are new ones, at most every ten seconds
     * @param afterPoll runs after each poll of the logs
     */
    public void follow(Consumer<SearchHit> visitor, Consumer<ConditionFailures> onFailures, Runnable afterPoll) {
        long reported = 0;
        long nextReport = System.nanoTime();
        while (awaitNextPoll()) {
            readNewRecords(wantingAll(visitor));
            ConditionFailures failures = matcher.failures();
            if (failures.count() > reported && System.nanoTime() - nextReport >= 0) {
                reported = failures.count();
                nextReport = System.nanoTime() + FAILURE_REPORT_NANOS;
                onFailures.accept(failures);
            }
            afterPoll.run();
        }
    }

    private Instant newestTime(Instant now) {
        SearchCursor cursor = query.cursor();
        return Collections.min(List.of(
                now,
                cursor != null
                        ? cursor.resumeAt()
                        : requireNonNullElse(query.range().until(), now)));
    }

    /**
     * Reads back from {@code from} in time ranges that grow, so that the newest matches in a busy log are found without reading the whole
     * range. Returns whether the start of the range was reached.
     */
    private boolean readBackwards(Instant from, Predicate<SearchHit> wantsMore, BooleanSupplier hasEnough) {
        Instant since = query.range().since();
        sources.forEach(source -> readFrom.put(source, endsOfPage(source)));
        for (Duration lookBack = Duration.ofSeconds(2); ; lookBack = lookBack.multipliedBy(6)) {
            boolean reachesStart = !from.minus(lookBack).isAfter(since);
            for (SearchSource source : sources) {
                Map<String, Position> starts = source.log().positionsAt(reachesStart ? since : from.minus(lookBack));
                requireNonNull(readFrom.get(source)).replaceAll((partition, end) -> {
                    Position start = starts.getOrDefault(partition, end).min(end);
                    scan(source, partition, start, end, SearchSource.READ_BYTES, wantsMore);
                    return start;
                });
            }
            if (reachesStart || hasEnough.getAsBoolean() || isCancelled()) {
                return reachesStart;
            }
        }
    }

    /** A later page leaves out the partitions that have appeared since the first page, as it does all new records. */
    private Map<String, Position> endsOfPage(SearchSource source) {
        Map<String, Position> logEnds = requireNonNull(ends.get(source));
        SearchCursor cursor = query.cursor();
        if (cursor == null) {
            return source.endsOf(query.range(), logEnds, this::isCancelled);
        }
        Map<String, Position> pageEnds = new HashMap<>();
        logEnds.forEach((partition, logEnd) -> {
            Position end = cursor.ends().get(SearchHit.partitionKey(source.engine(), partition));
            if (end != null) {
                pageEnds.put(partition, end.min(logEnd));
            }
        });
        return pageEnds;
    }

    private SearchCursor cursorAfter(TopHits page, Instant resumeAt) {
        Map<String, Position> pageStarts = new HashMap<>();
        readFrom.forEach((source, positions) -> positions.forEach(
                (partition, position) -> pageStarts.put(SearchHit.partitionKey(source.engine(), partition), position)));
        pageStarts.putAll(page.endsOfDropped());
        return new SearchCursor(SearchCursor.hash(query.conditions()), query.range(), resumeAt, pageStarts);
    }

    /**
     * Reads back from the start of the range by position, in the logs whose times may be the producers'. A seek by time passes over a
     * record that has just arrived with an old time, unless a record with a recent time lies before it.
     */
    private void readEarlier(int maxRecords, RecordMatcher earlierMatcher, TopHits top) {
        for (SearchSource source : sources) {
            if (!source.log().hasProducerTimes()) {
                continue;
            }
            Map<String, Position> starts = source.log().starts();
            Map<String, Position> unread = new HashMap<>(requireNonNull(readFrom.get(source)));
            for (long left = maxRecords; left > 0 && top.isEmpty() && !isCancelled(); ) {
                unread.entrySet()
                        .removeIf(end -> !starts.getOrDefault(end.getKey(), end.getValue())
                                .isBefore(end.getValue()));
                if (unread.isEmpty()) {
                    break;
                }
                long step = Math.max(1, Math.min(EARLIER_RECORDS_PER_TURN, left / unread.size()));
                for (Map.Entry<String, Position> end : unread.entrySet()) {
                    Position start =
                            Position.of(end.getValue().offset() - step).max(requireNonNull(starts.get(end.getKey())));
                    source.scan(
                            end.getKey(), start, end.getValue(), SearchSource.READ_BYTES, this::isCancelled, hit -> {
                                if (!visible.test(hit)) {
                                    return true;
                                }
                                earlierRecordsRead++;
                                return !earlierMatcher.test(hit).matches() || top.add(hit);
                            });
                    left -= end.getValue().offset() - start.offset();
                    end.setValue(start);
                }
            }
        }
    }

    /** Reads the records that were appended since the previous call, or since the search was created. */
    private void readNewRecords(Predicate<SearchHit> wantsMore) {
        for (SearchSource source : sources) {
            Map<String, Position> at = new HashMap<>(requireNonNull(ends.get(source)));
            source.log().ends().forEach((partition, end) -> {
                Position from = at.containsKey(partition)
                        ? at.get(partition)
                        : source.log().starts().getOrDefault(partition, end);
                scan(source, partition, from, end, FOLLOW_READ_BYTES, wantsMore);
                at.put(partition, from.max(end));
            });
            ends.put(source, at);
        }
    }

    /** Passes the matches in a range of one partition to {@code wantsMore}, until that returns false. */
    private void scan(
            SearchSource source,
            String partition,
            Position from,
            Position until,
            int readBytes,
            Predicate<SearchHit> wantsMore) {
        source.scan(
                partition,
                from,
                until,
                readBytes,
                this::isCancelled,
                hit -> !(visible.test(hit) && query.range().endsAfter(hit.storedAt()) && matches(hit))
                        || wantsMore.test(hit));
    }

    /** Returns whether the record meets all conditions. A record that does not may be kept as a near miss. */
    private boolean matches(SearchHit hit) {
        recordsRead++;
        nonEvents += hit.event() == null ? 1 : 0;
        List<String> unmet = matcher.test(hit).unmet();
        int fewestUnmet = nearMisses.isEmpty()
                ? Integer.MAX_VALUE
                : nearMisses.getFirst().unmetConditions().size();
        if (!unmet.isEmpty() && unmet.size() <= fewestUnmet) {
            if (unmet.size() < fewestUnmet) {
                nearMisses.clear();
            }
            nearMisses.add(new SearchResult.NearMiss(hit, unmet));
            if (nearMisses.size() > MAX_NEAR_MISSES) {
                nearMisses.removeFirst();
            }
        }
        return unmet.isEmpty();
    }

    private SearchCoverage coverage(boolean complete, @Nullable SearchHit earlierMatch, Duration waited) {
        return new SearchCoverage(
                sources.stream()
                        .map(source -> new SearchCoverage.Engine(
                                source.engine(),
                                requireNonNull(ends.get(source)).size(),
                                source.log().hasProducerTimes()))
                        .toList(),
                query.range(),
                cancelled
                        ? SearchCoverage.End.INTERRUPTED
                        : complete ? SearchCoverage.End.COMPLETE : SearchCoverage.End.LIMIT,
                recordsRead,
                nonEvents,
                earlierRecordsRead,
                earlierMatch,
                waited,
                matcher.failures());
    }

    /**
     * Sleeps for the poll interval, and returns whether the search should go on. The interval is longer on Kinesis, which allows few calls
     * and has no cheap way to find the end of a shard.
     */
    private boolean awaitNextPoll() {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(
                sources.stream().allMatch(source -> source.log().countsRecords()) ? 200 : 1000));
        return !isCancelled();
    }

    private boolean isCancelled() {
        cancelled = cancelled
                || cancelRequested.getAsBoolean()
                || Thread.currentThread().isInterrupted();
        return cancelled;
    }

    private static Predicate<SearchHit> wantingAll(Consumer<SearchHit> visitor) {
        return hit -> {
            visitor.accept(hit);
            return true;
        };
    }
}
