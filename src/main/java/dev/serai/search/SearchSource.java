package dev.serai.search;

import static java.util.Objects.requireNonNull;

import dev.serai.config.model.Defaults;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A log to search, with its engine's name and the attribute defaults for the engine's records. Its methods block. */
public record SearchSource(String engine, Log log, Defaults defaults) {
    static final int READ_BYTES = 2 << 20;
    private static final int MAX_RECORDS_PER_READ = 2000;
    /** This many records in a row outside a time range are taken as its end, where times can be out of order. */
    private static final int MAX_RECORDS_OUT_OF_RANGE = 1000;

    /** Passes the records in a range of one partition to {@code wantsMore}, until that returns false or the search is cancelled. */
    void scan(
            String partition,
            Position from,
            Position until,
            int readBytes,
            BooleanSupplier cancelled,
            Predicate<SearchHit> wantsMore) {
        Normaliser normaliser = new Normaliser(Limits.MAXIMUM, defaults.fallbacks("/serai/engines/" + engine));
        read(partition, from, until, readBytes, cancelled, record -> {
            List<RawRecord> elements = record.elements(normaliser);
            for (int i = 0; i < elements.size(); i++) {
                Position position = record.position().at(i);
                if (position.isBefore(from) || !position.isBefore(until)) {
                    continue;
                }
                String origin = engine + ":" + partition + ":" + log.describe(position);
                SearchHit hit = new SearchHit(
                        engine,
                        partition,
                        position,
                        origin,
                        Instant.ofEpochMilli(record.storedAt()),
                        elements.get(i),
                        decodeOrNull(normaliser, elements.get(i), origin));
                if (!wantsMore.test(hit)) {
                    return false;
                }
            }
            return true;
        });
    }

    /** Returns where the time range ends in each partition, given the ends of the partitions. */
    Map<String, Position> endsOf(
            SearchQuery.TimeRange range, Map<String, Position> logEnds, BooleanSupplier cancelled) {
        Map<String, Position> ends = new HashMap<>(logEnds);
        Instant until = range.until();
        if (until != null) {
            Map<String, Position> firstLater = log.positionsAt(until);
            ends.replaceAll((partition, logEnd) -> {
                Position end = firstLater.getOrDefault(partition, logEnd).min(logEnd);
                return log.hasProducerTimes() ? afterLateRecords(partition, end, logEnd, range, cancelled) : end;
            });
        }
        return ends;
    }

    /** Producers' times are out of order, so the first record that is too new can be followed by records that belong to the range. */
    private Position afterLateRecords(
            String partition, Position from, Position logEnd, SearchQuery.TimeRange range, BooleanSupplier cancelled) {
        AtomicReference<Position> end = new AtomicReference<>(from);
        AtomicInteger outOfRange = new AtomicInteger();
        read(partition, from, logEnd, READ_BYTES, cancelled, record -> {
            Instant time = Instant.ofEpochMilli(record.storedAt());
            if (range.endsAfter(time) && !time.isBefore(range.since())) {
                end.set(Position.of(record.position().offset() + 1));
                outOfRange.set(0);
                return true;
            }
            return outOfRange.incrementAndGet() < MAX_RECORDS_OUT_OF_RANGE;
        });
        return requireNonNull(end.get());
    }

    private void read(
            String partition,
            Position from,
            Position until,
            int readBytes,
            BooleanSupplier cancelled,
            Predicate<LogRecord> wantsMore) {
        for (Position at = from; at.isBefore(until) && !cancelled.getAsBoolean(); ) {
            RecordBatch batch;
            try {
                batch = log.read(partition, at, until, MAX_RECORDS_PER_READ, readBytes);
            } catch (PositionGoneException trimmedMeanwhile) {
                at = trimmedMeanwhile.earliest();
                continue;
            }
            for (LogRecord record : batch.records()) {
                if (!wantsMore.test(record)) {
                    return;
                }
            }
            at = batch.next();
        }
    }

    private static @Nullable Event decodeOrNull(Normaliser normaliser, RawRecord raw, String origin) {
        try {
            return normaliser.normalise(raw, () -> origin);
        } catch (MalformedEventException e) {
            return null;
        }
    }
}
