package dev.serai.engine.kinesis;

import dev.serai.engine.AppendException;
import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.LeasedHead;
import dev.serai.engine.Log;
import dev.serai.engine.Outgoing;
import dev.serai.engine.Position;
import dev.serai.engine.Ranges;
import dev.serai.engine.State;
import dev.serai.engine.Topic;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.resource.EngineSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.kinesis.model.ResourceNotFoundException;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** One stream, whose shards are the partitions. */
final class KinesisLog implements Log {
    private final EngineSpec spec;
    private final Aws aws;
    private final Shards shards;
    private final KinesisWriter writer;
    private final DynamoState state;
    private final Parallel parallel = new Parallel();
    private final Ranges ranges = new Ranges(this::scan);
    private final String self = UUID.randomUUID().toString();

    KinesisLog(String bus, EngineSpec spec, Aws aws) {
        if (spec.uri().hasType()) {
            throw new IllegalArgumentException("must name one stream; {type} is for Kafka and NATS");
        }
        this.spec = spec;
        this.aws = aws;
        this.shards = new Shards(aws);
        this.writer = new KinesisWriter(aws);
        this.state = new DynamoState(aws, bus, parallel);
    }

    @Override
    public void prepare() {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (!Stream.of(ensureStream(), state.ensure()).allMatch(ready -> ready)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("its stream or its table is still being created");
            }
            LockSupport.parkNanos(Duration.ofMillis(250).toNanos());
        }
    }

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        return writer.append(() -> {
            if (events.size() > 1
                    && events.stream()
                                    .map(event -> event.key(null))
                                    .filter(Objects::nonNull)
                                    .distinct()
                                    .count()
                            > 1) {
                throw AppendException.notAtomic("Kinesis stores it as one record, so its events may have only one key");
            }
            return Outgoing.asOne(events, new Topic(aws.stream()), spec.format(), Binding.KAFKA);
        });
    }

    @Override
    public Map<String, Position> starts() {
        return shards.list().values().stream().collect(Collectors.toMap(shard -> shard.id, Shards.Known::start));
    }

    @Override
    public Map<String, Position> ends() {
        return find(null);
    }

    /** A stream that is created again has higher numbers, so it shows as records that are gone. */
    @Override
    public boolean countsRecords() {
        return false;
    }

    @Override
    public Map<String, Position> ceilings() {
        return shards.recent().keySet().stream().collect(Collectors.toMap(id -> id, id -> Position.SEALED));
    }

    @Override
    public Map<String, Set<String>> ancestors() {
        return shards.ancestors();
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        return find(time);
    }

    @Override
    public Batch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return ranges.read(partition, from, until, maxRecords, maxBytes);
    }

    /** Closed shards soon cost nothing, so they are spread apart from the open ones. */
    @Override
    public Head follow(Head.Listener listener) {
        return new LeasedHead(
                state,
                self,
                () -> List.copyOf(shards.recent().values().stream()
                        .collect(Collectors.partitioningBy(
                                Shards.Known::isClosed, Collectors.mapping(shard -> shard.id, Collectors.toSet())))
                        .values()),
                this::scan,
                listener);
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public void close() {
        writer.close();
        ranges.close();
        parallel.close();
        aws.close();
    }

    private KinesisScan scan() {
        return new KinesisScan(aws, shards);
    }

    private Map<String, Position> find(@Nullable Instant time) {
        return parallel.map(
                shards.list().keySet(),
                id -> time == null && shards.get(id).isClosed()
                        ? Position.SEALED
                        : new ShardSearch(scan(), shards.get(id), Instant.now()).find(time));
    }

    /** Creates the stream if it is missing, and says whether it can be used yet. */
    private boolean ensureStream() {
        try {
            var stream = aws.kinesis()
                    .describeStreamSummary(request -> request.streamName(aws.stream()))
                    .streamDescriptionSummary();
            writer.allow(stream.maxRecordSizeInKiB());
            return stream.streamStatus() == StreamStatus.ACTIVE || stream.streamStatus() == StreamStatus.UPDATING;
        } catch (ResourceNotFoundException missing) {
            try {
                aws.kinesis()
                        .createStream(
                                request -> request.streamName(aws.stream()).shardCount(1));
            } catch (ResourceInUseException createdByAnotherInstance) {
                // Which is as good.
            }
            return false;
        }
    }
}
