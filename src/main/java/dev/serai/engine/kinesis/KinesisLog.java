package dev.serai.engine.kinesis;

import dev.serai.config.model.EngineSpec;
import dev.serai.engine.AppendException;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.LeasedLogConsumer;
import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogRecord;
import dev.serai.engine.OutgoingRecord;
import dev.serai.engine.Position;
import dev.serai.engine.RangeReader;
import dev.serai.engine.RecordBatch;
import dev.serai.engine.StateStore;
import dev.serai.engine.TopicTemplate;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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

/** A log on one Kinesis stream, whose shards are the partitions. */
final class KinesisLog implements Log {
    /** A stream may have thousands of shards, and no read waits for records. */
    private static final int MAX_CONCURRENT_READS = 8;

    private static final Position OPEN_SHARD_BOUND =
            new Position(Position.SEALED.record().subtract(BigInteger.ONE), 0);

    private final EngineSpec spec;
    private final AwsClients aws;
    private final ShardCache shards;
    private final KinesisWriter writer;
    private final DynamoStateStore state;
    private final ReadMarks marks;
    private final ParallelCalls parallelCalls = new ParallelCalls();
    private final RangeReader rangeReader = new RangeReader(this::newReader);
    private final String memberId = UUID.randomUUID().toString();

    KinesisLog(String bus, EngineSpec spec, AwsClients aws) {
        if (spec.uri().hasType()) {
            throw new IllegalArgumentException("must name one stream; {type} is for Kafka and NATS");
        }
        this.spec = spec;
        this.aws = aws;
        this.shards = new ShardCache(aws);
        this.writer = new KinesisWriter(aws);
        this.state = new DynamoStateStore(aws, bus, parallelCalls);
        this.marks = new ReadMarks(new DynamoStateStore(aws, bus + "/read-marks", parallelCalls));
    }

    @Override
    public void prepare() {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (!Stream.of(ensureStream(), state.ensureTable()).allMatch(ready -> ready)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("the Kinesis stream or the DynamoDB table is still being created");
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
                throw AppendException.notAtomic(
                        "Kinesis stores the batch as one record, so its events may have only one key");
            }
            return OutgoingRecord.ofBatch(events, new TopicTemplate(aws.stream()), spec.format(), Binding.KAFKA);
        });
    }

    @Override
    public Map<String, Position> starts() {
        return shards.refresh().values().stream().collect(Collectors.toMap(shard -> shard.id, KinesisShard::start));
    }

    @Override
    public Map<String, Position> ends() {
        return findPositions(null);
    }

    /** Sequence numbers have gaps. */
    @Override
    public boolean countsRecords() {
        return false;
    }

    /** Nobody can have finished an open shard. A position that says so is from a deleted stream's shard with the same id. */
    @Override
    public Map<String, Position> upperBounds() {
        return shards.cached().values().stream()
                .collect(Collectors.toMap(
                        shard -> shard.id, shard -> shard.isClosed() ? Position.SEALED : OPEN_SHARD_BOUND));
    }

    /** A shard's history is the start of its range of sequence numbers, which is higher in a recreated stream. */
    @Override
    public Map<String, HistoryCheck> checkHistories(Set<String> partitions, Map<String, String> saved) {
        Map<String, KinesisShard> listed = shards.refresh();
        rangeReader.discardBuffers();
        return listed.values().stream()
                .filter(shard -> partitions.contains(shard.id))
                .collect(Collectors.toMap(shard -> shard.id, shard -> {
                    String current = shard.first.toString();
                    boolean recreated = !current.equals(saved.getOrDefault(shard.id, current));
                    return new HistoryCheck(current, recreated ? shard.first : Position.SEALED, recreated);
                }));
    }

    @Override
    public Map<String, Set<String>> ancestors() {
        return shards.ancestors();
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        return findPositions(time);
    }

    @Override
    public RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        return rangeReader.read(partition, from, until, maxRecords, maxBytes);
    }

    /** The bound of an open shard is not its end, so only a read shows that the shard has no further record. */
    @Override
    public Optional<LogRecord> firstRecord(String partition, Position from, Position bound) {
        KinesisShardReader reader = newReader();
        reader.seek(partition, from);
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (System.nanoTime() - deadline < 0) {
            List<LogRecord> records = reader.next(Duration.ZERO).records();
            if (!records.isEmpty() || reader.isCaughtUp()) {
                return records.stream().findFirst();
            }
        }
        throw new IllegalStateException("no records came from " + partition + " at " + from);
    }

    /** Balances closed shards separately from open shards, because a closed shard soon needs no more reading. */
    @Override
    public LogConsumer subscribe(LogConsumer.RebalanceListener listener) {
        return new LeasedLogConsumer(
                state,
                memberId,
                () -> List.copyOf(shards.cached().values().stream()
                        .collect(Collectors.partitioningBy(
                                KinesisShard::isClosed, Collectors.mapping(shard -> shard.id, Collectors.toSet())))
                        .values()),
                this::newReader,
                MAX_CONCURRENT_READS,
                listener);
    }

    @Override
    public StateStore state() {
        return state;
    }

    @Override
    public void close() {
        writer.close();
        rangeReader.close();
        parallelCalls.close();
        aws.close();
    }

    private KinesisShardReader newReader() {
        return new KinesisShardReader(aws, shards, marks);
    }

    /** Returns each shard's position for {@code time}, or each shard's end if {@code time} is null. */
    private Map<String, Position> findPositions(@Nullable Instant time) {
        return parallelCalls.map(
                shards.refresh().keySet(),
                id -> time == null && shards.get(id).isClosed()
                        ? Position.SEALED
                        : new ShardSearch(newReader(), shards.get(id), Instant.now())
                                .find(time, marks.find(shards.get(id))));
    }

    /** Creates the stream if it is missing, and returns whether it is ready for use. */
    private boolean ensureStream() {
        try {
            var stream = aws.kinesis()
                    .describeStreamSummary(request ->
                            request.streamName(aws.nameOf(aws.stream())).streamARN(aws.arnOf(aws.stream())))
                    .streamDescriptionSummary();
            writer.setMaxRecordSize(stream.maxRecordSizeInKiB());
            return stream.streamStatus() == StreamStatus.ACTIVE || stream.streamStatus() == StreamStatus.UPDATING;
        } catch (ResourceNotFoundException missing) {
            if (aws.nameOf(aws.stream()) == null) {
                // The ARN may be another account's, and CreateStream would make a stream in this one.
                throw missing;
            }
            try {
                aws.kinesis()
                        .createStream(
                                request -> request.streamName(aws.stream()).shardCount(1));
            } catch (ResourceInUseException createdByAnotherInstance) {
                // The stream exists, which is all that is needed.
            }
            return false;
        }
    }
}
