package dev.serai.search;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Position;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Keeps the newest or the oldest hits, within a maximum count and size. Hits are dropped from each partition strictly in the order of
 * their positions, and times only choose the partition. One position for each partition therefore separates the hits that were kept from
 * those that were dropped, even where times are out of order. Not thread-safe.
 */
final class TopHits {
    private static final int MAX_BYTES = 4 << 20;
    private static final Comparator<SearchHit> BY_POSITION = Comparator.comparing(SearchHit::position);
    private static final Comparator<SearchHit> BY_TIME = Comparator.comparing(SearchHit::storedAt)
            .thenComparing(SearchHit::engine)
            .thenComparing(SearchHit::partition)
            .thenComparing(BY_POSITION);

    private final SearchQuery.Pick pick;
    private final int maxHits;
    /** Sorts the hits of one partition so that the next to be dropped is first. */
    private final Comparator<SearchHit> dropOrder;

    private final Map<String, NavigableSet<SearchHit>> byPartition = new HashMap<>();
    /** The first hit of each partition, the next to be dropped first. */
    private final NavigableSet<SearchHit> dropCandidates;

    private final Map<String, Position> lastDropped = new HashMap<>();
    private int size;
    private long bytes;

    TopHits(SearchQuery.Pick pick, int maxHits) {
        this.pick = pick;
        this.maxHits = maxHits;
        this.dropOrder = keepsNewest(pick) ? BY_POSITION : BY_POSITION.reversed();
        this.dropCandidates = new TreeSet<>(keepsNewest(pick) ? BY_TIME : BY_TIME.reversed());
    }

    static boolean keepsNewest(SearchQuery.Pick pick) {
        return pick == SearchQuery.Pick.LATEST || pick == SearchQuery.Pick.ALL;
    }

    /** Adds a hit, and returns whether a later record of the same partition could still be kept. */
    boolean add(SearchHit hit) {
        String partition = partitionOf(hit);
        Position dropped = lastDropped.get(partition);
        if (dropped != null && hit.position().isBefore(dropped) == keepsNewest(pick)) {
            return keepsNewest(pick);
        }
        NavigableSet<SearchHit> hits = byPartition.computeIfAbsent(partition, key -> new TreeSet<>(dropOrder));
        if (!hits.isEmpty()) {
            dropCandidates.remove(hits.first());
        }
        hits.add(hit);
        dropCandidates.add(hits.first());
        size++;
        bytes += hit.raw().size();
        while (size > maxHits || (bytes > MAX_BYTES && size > 2)) {
            dropOne();
        }
        return keepsNewest(pick) || (pick == SearchQuery.Pick.ONE && hits.contains(hit));
    }

    boolean isEmpty() {
        return size == 0;
    }

    boolean hasDropped() {
        return !lastDropped.isEmpty();
    }

    /** A page is full only with one match too many, which proves that there is a next page. */
    boolean isFull() {
        return hasDropped() || (pick != SearchQuery.Pick.ALL && size == maxHits);
    }

    List<SearchHit> oldestFirst() {
        return byPartition.values().stream()
                .flatMap(Set::stream)
                .sorted(BY_TIME)
                .toList();
    }

    /** Returns the position just after the last dropped hit, for each partition that has one. */
    Map<String, Position> endsOfDropped() {
        Map<String, Position> ends = new HashMap<>(lastDropped);
        ends.replaceAll((partition, position) -> position.at(position.index() + 1));
        return ends;
    }

    private void dropOne() {
        SearchHit hit = requireNonNull(dropCandidates.pollFirst());
        NavigableSet<SearchHit> hits = requireNonNull(byPartition.get(partitionOf(hit)));
        hits.remove(hit);
        if (!hits.isEmpty()) {
            dropCandidates.add(hits.first());
        }
        lastDropped.put(partitionOf(hit), hit.position());
        size--;
        bytes -= hit.raw().size();
    }

    private static String partitionOf(SearchHit hit) {
        return SearchHit.partitionKey(hit.engine(), hit.partition());
    }
}
