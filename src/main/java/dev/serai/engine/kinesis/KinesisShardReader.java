package dev.serai.engine.kinesis;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.LogRecord;
import dev.serai.engine.PartitionReader;
import dev.serai.engine.Position;
import dev.serai.engine.RecordBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.kinesis.model.ExpiredIteratorException;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/**
 * Reads one shard. A new shard iterator starts at a record that is known to have existed, which is called the
 * <em>anchor</em>. Kinesis silently skips expired records, and a missing anchor is the only sign that it has done so.
 */
final class KinesisShardReader implements PartitionReader {
    private static final Logger LOG = LoggerFactory.getLogger(KinesisShardReader.class);
    private static final long THROTTLE_BACKOFF_NANOS = Duration.ofSeconds(1).toNanos();

    /**
     * A reader that has caught up polls this rarely, to leave most of the shard's read quota to catch-up and other
     * applications.
     */
    private static final long IDLE_POLL_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** A shard delivers 2 MiB a second. GetRecords can limit only the record count, so the count is adapted to this size. */
    private static final int TARGET_BYTES_PER_READ = 2 << 20;

    /** The number of reads that must find the shard empty before the anchor counts as expired. */
    private static final int MAX_EMPTY_READS = 5;

    private final AwsClients aws;
    private final ShardCache shards;
    private final ReadMarks marks;
    private String shardId = "";
    private int recreationsAtSeek;
    private Position next = Position.SEALED;
    private @Nullable String iterator;
    private @Nullable Instant startTime;
    private boolean expectsAnchor;
    private boolean markChecked;
    private int emptyReads;
    private int recordLimit = 500;
    private boolean caughtUp;
    private boolean behindInQuietTime;
    private long lagMillis;
    private long readAt;

    /** The time that this reader has reserved for its next read, or null if it has no reservation. */
    private @Nullable Long reservedAt;

    KinesisShardReader(AwsClients aws, ShardCache shards, ReadMarks marks) {
        this.marks = marks;
        this.aws = aws;
        this.shards = shards;
    }

    @Override
    public void seek(String shard, Position from) {
        reservedAt = shard.equals(shardId) ? reservedAt : null;
        shardId = shard;
        recreationsAtSeek = shards.recreations();
        next = from;
        iterator = null;
        startTime = null;
        caughtUp = false;
    }

    /**
     * Moves to the first record that arrived at or after {@code time}. Until a record has been read, the batches end at the
     * shard's start.
     */
    void seek(KinesisShard shard, Instant time) {
        seek(shard.id, shard.first);
        startTime = time;
    }

    /** Returns whether the last read reached the end of the shard's records. */
    boolean isCaughtUp() {
        return caughtUp;
    }

    /** Returns how far the last read was behind the present, as Kinesis reported it. */
    Duration lag() {
        return Duration.ofMillis(lagMillis);
    }

    @Override
    public long nanosUntilDue() {
        // A reader that has finished its shard makes no further call that Kinesis could refuse.
        if (shards.recreations() != recreationsAtSeek) {
            throw new IllegalStateException("the stream " + aws.stream() + " was deleted and recreated");
        }
        if (next.equals(Position.SEALED)) {
            return Long.MAX_VALUE;
        }
        long idleNanos = caughtUp ? readAt + IDLE_POLL_INTERVAL_NANOS - System.nanoTime() : 0;
        if (idleNanos > 0) {
            return idleNanos;
        }
        if (reservedAt == null) {
            reservedAt = shards.get(shardId).rateLimiter.reserve(System.nanoTime());
        }
        return reservedAt - System.nanoTime();
    }

    @Override
    public RecordBatch next(Duration wait) {
        if (next.equals(Position.SEALED)) {
            return new RecordBatch(shardId, List.of(), next);
        }
        while (nanosUntilDue() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(nanosUntilDue());
        }
        reservedAt = null;
        KinesisShard shard = shards.get(shardId);
        shard.rateLimiter.onRead(System.nanoTime(), 0);
        caughtUp = false;
        try {
            if (iterator != null && behindInQuietTime && !markChecked) {
                skipQuietTime(shard);
            }
            String from = iterator != null ? iterator : openIterator(shard);
            return toBatch(
                    shard,
                    aws.kinesis()
                            .getRecords(request -> request.shardIterator(from)
                                    .streamARN(aws.arnOf(aws.stream()))
                                    .limit(recordLimit)));
        } catch (ExpiredIteratorException e) {
            iterator = null;
        } catch (AwsServiceException e) {
            if (!e.isThrottlingException()) {
                throw e;
            }
            shard.rateLimiter.onRead(System.nanoTime(), THROTTLE_BACKOFF_NANOS);
        }
        return new RecordBatch(shardId, List.of(), next);
    }

    @Override
    public void close() {}

    private String openIterator(KinesisShard shard) {
        var request = iteratorRequest();
        expectsAnchor = shard.first.isBefore(next);
        emptyReads = 0;
        markChecked = false;
        if (expectsAnchor) {
            request.shardIteratorType(ShardIteratorType.AT_SEQUENCE_NUMBER)
                    .startingSequenceNumber(next.record().toString());
        } else if (startTime != null) {
            request.shardIteratorType(ShardIteratorType.AT_TIMESTAMP).timestamp(startTime);
        } else {
            request.shardIteratorType(ShardIteratorType.TRIM_HORIZON);
        }
        iterator = aws.kinesis().getShardIterator(request.build()).shardIterator();
        return iterator;
    }

    private GetShardIteratorRequest.Builder iteratorRequest() {
        return GetShardIteratorRequest.builder()
                .streamName(aws.nameOf(aws.stream()))
                .streamARN(aws.arnOf(aws.stream()))
                .shardId(shardId);
    }

    /** Moves the iterator past the time in which the shard is known to have had no record at or after this reader's position. */
    private void skipQuietTime(KinesisShard shard) {
        ReadMarks.Mark mark = marks.find(shard);
        if (mark != null
                && !next.isBefore(mark.end())
                && mark.emptyUntil().isAfter(Instant.now().minus(lag()))) {
            iterator = aws.kinesis()
                    .getShardIterator(iteratorRequest()
                            .shardIteratorType(ShardIteratorType.AT_TIMESTAMP)
                            .timestamp(mark.emptyUntil())
                            .build())
                    .shardIterator();
        }
        markChecked = true;
    }

    private RecordBatch toBatch(KinesisShard shard, GetRecordsResponse response) {
        List<LogRecord> records = new ArrayList<>(
                response.records().stream().map(KinesisRecords::toLogRecord).toList());
        iterator = response.nextShardIterator();
        readAt = System.nanoTime();
        lagMillis = requireNonNullElse(response.millisBehindLatest(), 0L);
        caughtUp = iterator == null || (lagMillis == 0 && records.size() < recordLimit);
        if (expectsAnchor
                && (!records.isEmpty() || iterator == null || (caughtUp && ++emptyReads == MAX_EMPTY_READS))) {
            checkAnchor(shard, records);
        }
        // A reader that started at a time does not know what lies before it, and an anchor that is still to be read
        // must not be skipped.
        boolean positionKnown = startTime == null && (!expectsAnchor || next.equals(next.afterRecord()));
        behindInQuietTime = positionKnown && records.isEmpty() && lag().compareTo(ReadMarks.MARGIN) > 0;
        if (!records.isEmpty()) {
            long bytes = records.stream().mapToLong(LogRecord::size).sum();
            recordLimit =
                    (int) Math.max(2, Math.min(10_000, (long) TARGET_BYTES_PER_READ * records.size() / (bytes + 1)));
            Position last = records.get(records.size() - 1).position();
            records.removeIf(record -> !next.isBefore(record.position().afterRecord()));
            markChecked &= !next.isBefore(last.afterRecord());
            next = next.max(last.afterRecord());
        }
        if (iterator == null) {
            next = Position.SEALED;
            shards.invalidate();
        } else if (positionKnown && caughtUp && !expectsAnchor && response.millisBehindLatest() != null) {
            marks.onCaughtUp(shard, next, response);
        }
        return new RecordBatch(shardId, records, next);
    }

    /** Throws if the anchor has expired and was still to be read. If it had been read already, this only logs a warning. */
    private void checkAnchor(KinesisShard shard, List<LogRecord> records) {
        expectsAnchor = false;
        if (!records.isEmpty() && records.get(0).position().equals(next.at(0))) {
            return;
        }
        if (next.isBefore(next.afterRecord())) {
            throw shard.markExpiredBefore(
                    !records.isEmpty()
                            ? records.get(0).position()
                            : iterator == null ? Position.SEALED : next.afterRecord());
        }
        LOG.warn(
                "The last record that was read from the shard {} of the stream {} has expired. If later records have expired too, they are lost.",
                shardId,
                aws.stream());
    }
}
