package dev.serai.engine.kinesis;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** Caches the list of a stream's shards, with what this instance has learnt about each shard. Thread-safe. */
final class ShardCache {
    private static final long MAX_AGE_NANOS = Duration.ofSeconds(5).toNanos();

    private final AwsClients aws;
    private volatile Map<String, KinesisShard> shardsById = Map.of();
    private final AtomicInteger recreations = new AtomicInteger();
    private volatile long listedAt = System.nanoTime() - MAX_AGE_NANOS;

    ShardCache(AwsClients aws) {
        this.aws = aws;
    }

    /** Lists the shards now. A shard that is already cached keeps its object, unless the stream has been recreated. */
    synchronized Map<String, KinesisShard> refresh() {
        Map<String, KinesisShard> listed = new TreeMap<>();
        ListShardsRequest request = ListShardsRequest.builder()
                .streamName(aws.nameOf(aws.stream()))
                .streamARN(aws.arnOf(aws.stream()))
                .build();
        while (request != null) {
            ListShardsResponse page = aws.kinesis().listShards(request);
            for (Shard shard : page.shards()) {
                KinesisShard fresh = new KinesisShard(shard);
                KinesisShard cached = shardsById.getOrDefault(fresh.id, fresh);
                boolean recreated = !cached.first.equals(fresh.first);
                if (recreated) {
                    recreations.incrementAndGet();
                }
                KinesisShard kept = recreated ? fresh : cached;
                kept.setClosed(shard.sequenceNumberRange().endingSequenceNumber() != null);
                listed.put(kept.id, kept);
            }
            request = page.nextToken() == null
                    ? null
                    : ListShardsRequest.builder().nextToken(page.nextToken()).build();
        }
        shardsById = listed;
        listedAt = System.nanoTime();
        return listed;
    }

    /** Returns the shards, and lists them again if the cached list is more than a few seconds old. */
    Map<String, KinesisShard> cached() {
        return System.nanoTime() - listedAt < MAX_AGE_NANOS ? shardsById : refresh();
    }

    /** Expires the cached list. Call this when a shard has ended, because it then has children that may not be listed yet. */
    void invalidate() {
        listedAt = System.nanoTime() - MAX_AGE_NANOS;
    }

    /** Returns a number that rises whenever a listing shows that the stream has been deleted and created again. */
    int recreations() {
        return recreations.get();
    }

    KinesisShard get(String id) {
        return requireNonNull(
                shardsById.containsKey(id) ? shardsById.get(id) : refresh().get(id),
                () -> "the shard " + id + " has expired");
    }

    Map<String, Set<String>> ancestors() {
        Map<String, KinesisShard> all = cached();
        Map<String, Set<String>> ancestors = new HashMap<>();
        // Shard ids rise, so a parent is visited before its children.
        for (KinesisShard shard : all.values()) {
            Set<String> shardAncestors = new HashSet<>(shard.parents);
            shard.parents.forEach(parent -> shardAncestors.addAll(ancestors.getOrDefault(parent, Set.of())));
            if (!shardAncestors.isEmpty()) {
                ancestors.put(shard.id, shardAncestors);
            }
        }
        return ancestors;
    }
}
