package dev.serai.state;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.TaskFailures;
import dev.serai.config.compile.Engine;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.TrimmableLog;
import dev.serai.engine.TrimmableLog.SizeLimit;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a log that Serai created within its retention and its maximum size. It deletes only records that every subscription
 * of every bus on that log has settled. When that frees too little, the log is full. Run the task about once a second, on
 * one thread.
 */
public final class RetentionTask implements Runnable {
    /** The oldest position that is still needed. {@code neededBy} names the subscription for messages. */
    private record RetainedFrom(Position position, String neededBy) {}

    private static final Logger LOG = LoggerFactory.getLogger(RetentionTask.class);
    private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

    /** At this share of the size limit, settled records are deleted before their retention ends. */
    private static final double HIGH_WATER_MARK = 0.9;

    /** Such early deletion stops at this share of the size limit. */
    private static final double LOW_WATER_MARK = 0.8;

    private final Engine engine;
    private final Log log;
    private final Clock clock;
    private Optional<TrimmableLog> trimmable = Optional.empty();
    private Instant nextTrimAt = Instant.MIN;
    private boolean warnedOfEarlyDeletion;

    private volatile @Nullable String fullReason;

    public RetentionTask(Engine engine, Log log, Clock clock) {
        this.engine = engine;
        this.log = log;
        this.clock = clock;
    }

    /** Returns why the log is full, or null while events may be appended. Any thread may call this. */
    public @Nullable String whyFull() {
        return fullReason;
    }

    @Override
    public void run() {
        try {
            boolean due = !clock.instant().isBefore(nextTrimAt);
            if (due) {
                trimmable = log.trimmable();
                nextTrimAt = clock.instant().plus(Collections.min(List.of(MAX_INTERVAL, engine.retention())));
            }
            setFullReason(trimmable.isPresent() ? enforce(trimmable.get(), due) : null);
        } catch (RuntimeException e) {
            if (TaskFailures.isDefect(e)) {
                throw e;
            }
            LOG.debug("Engine {} was not trimmed", engine.name(), e);
        }
    }

    /** Trims the log if that is due or the log is nearly full. Returns why the log is still full, or null. */
    private @Nullable String enforce(TrimmableLog trimmableLog, boolean due) {
        List<SizeLimit> nearlyReached = Stream.concat(
                        trimmableLog.capacities().stream().filter(capacity -> capacity.bytes() < engine.maxBytes()),
                        Stream.of(new SizeLimit(trimmableLog.partitions(), engine.maxBytes())))
                .filter(limit -> isFilledTo(trimmableLog, limit, HIGH_WATER_MARK))
                .toList();
        if (!due && nearlyReached.isEmpty()) {
            return null;
        }
        Map<String, RetainedFrom> retained = findRetained(trimmableLog);
        Function<String, Position> settled =
                partition -> requireNonNull(retained.get(partition)).position();
        Map<String, Position> expired = log.positionsAt(clock.instant().minus(engine.retention()));
        deleteWhile(
                trimmableLog,
                trimmableLog.partitions(),
                partition -> settled.apply(partition).min(requireNonNull(expired.get(partition))),
                () -> true);
        for (SizeLimit limit : nearlyReached) {
            if (isFilledTo(trimmableLog, limit, HIGH_WATER_MARK)
                    && deleteWhile(
                            trimmableLog,
                            limit.partitions(),
                            settled,
                            () -> isFilledTo(trimmableLog, limit, LOW_WATER_MARK))
                    && !warnedOfEarlyDeletion) {
                warnedOfEarlyDeletion = true;
                LOG.warn(
                        "Engine {} is near {}, so settled events are deleted before its retention ends",
                        engine.name(),
                        describe(limit));
            }
        }
        for (SizeLimit limit : nearlyReached) {
            if (isFilledTo(trimmableLog, limit, 1)) {
                String largest = Collections.max(limit.partitions(), Comparator.comparingLong(trimmableLog::bytes));
                return "the engine " + engine.name() + " has reached " + describe(limit) + ", with events that "
                        + requireNonNull(retained.get(largest)).neededBy() + " still needs";
            }
        }
        return null;
    }

    private Map<String, RetainedFrom> findRetained(TrimmableLog trimmableLog) {
        // Read the ends before the positions, so that a subscription which registers
        // meanwhile starts at or after those ends.
        Map<String, RetainedFrom> retained = new HashMap<>();
        log.ends().forEach((partition, end) -> retained.put(partition, new RetainedFrom(end, "its newest event")));
        for (TrimmableLog.Reader reader : trimmableLog.readers()) {
            SavedPositions.readWithMalformedCheck(reader.state()).forEach((owner, positions) -> {
                String neededBy = (owner.equals(SubscriptionStateStore.MALFORMED)
                                ? "the check for malformed records"
                                : "the subscription " + owner)
                        + " of the bus " + reader.bus();
                for (String partition : reader.partitions()) {
                    retained.merge(
                            partition,
                            new RetainedFrom(positions.getOrDefault(partition, Position.of(0)), neededBy),
                            (known, next) -> known.position().isBefore(next.position()) ? known : next);
                }
            });
        }
        return retained;
    }

    /** Trims the partitions in turn for as long as the condition holds, and returns whether any record was deleted. */
    private static boolean deleteWhile(
            TrimmableLog trimmableLog,
            Set<String> partitions,
            Function<String, Position> before,
            BooleanSupplier condition) {
        List<String> remaining = new ArrayList<>(partitions);
        boolean deleted = false;
        while (!remaining.isEmpty() && !Thread.currentThread().isInterrupted() && condition.getAsBoolean()) {
            remaining.removeIf(partition -> !trimmableLog.trim(partition, before.apply(partition)));
            deleted |= !remaining.isEmpty();
        }
        return deleted;
    }

    private static boolean isFilledTo(TrimmableLog trimmableLog, SizeLimit limit, double share) {
        return (double) limit.partitions().stream()
                        .mapToLong(trimmableLog::bytes)
                        .sum()
                >= share * (double) limit.bytes();
    }

    private String describe(SizeLimit limit) {
        return limit.bytes() < engine.maxBytes()
                ? "the " + limit.bytes() + " bytes that its broker's memory limit leaves for it"
                : "its maxBytes of " + limit.bytes();
    }

    private void setFullReason(@Nullable String reason) {
        if (reason != null && fullReason == null) {
            LOG.error("Publishing is refused: {}. If that subscription is gone, see serai positions.", reason);
        } else if (reason == null && fullReason != null) {
            LOG.info("Engine {} has room again", engine.name());
        }
        fullReason = reason;
    }
}
