package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Follower;
import dev.serai.catalog.Start;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import dev.serai.engine.UnusableEngineException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fixes and saves where each subscription starts in one engine. Several instances may do so at once. Blocks. */
final class Roster {
    /**
     * @param windows one enrolment for each of the scheduler's windows
     * @param serials of every enrolment in the engine, those of subscriptions unknown to this instance included
     */
    record Current(List<Enrolment> windows, Set<Long> serials) {}

    static final String PREFIX = "subscription/";
    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);
    private static final String SERIAL = "serial";

    /** No subscription's key starts like this. */
    static final String MALFORMED = PREFIX + "-malformed";

    private final Log log;
    private final List<? extends Follower> subscriptions;
    private final Clock clock;

    Roster(Log log, List<? extends Follower> subscriptions, Clock clock) {
        this.log = log;
        this.subscriptions = subscriptions;
        this.clock = clock;
    }

    /** Enrols new subscriptions, and rewinds those whose {@code stream} has changed. */
    void enrol() {
        resolve(true);
    }

    /** The enrolments as they stand, which a newer instance may have rewound. */
    Current current() {
        return resolve(false);
    }

    /** An empty value is an enrolment that was deleted. */
    static Map<String, Enrolment> enrolments(Map<String, State.Entry> entries) {
        return entries.entrySet().stream()
                .filter(entry -> !entry.getValue().value().isEmpty())
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> Enrolment.parse(entry.getKey(), entry.getValue())));
    }

    private Current resolve(boolean rewind) {
        Map<Start, Map<String, Position>> resolved = new HashMap<>();
        Set<String> written = new HashSet<>();
        while (true) {
            Map<String, State.Entry> entries = log.state().read(PREFIX);
            Map<String, Enrolment> saved = enrolments(entries);
            Map<String, Enrolment> wanted = new LinkedHashMap<>();
            List<Enrolment> windows = new ArrayList<>();
            for (Follower subscription : subscriptions) {
                String key = PREFIX + subscription.key();
                Start start = subscription.start();
                Enrolment enrolment = saved.get(key);
                if (enrolment == null && !rewind) {
                    // Starting at the end would pass over all that was acknowledged since the engine forgot it.
                    LOG.error(
                            "{}: starts over, because its engine has lost its position, and perhaps events with it.",
                            subscription);
                    enrolment = new Enrolment(0, start.key(), Map.of());
                    wanted.put(key, enrolment);
                } else if (enrolment == null
                        || (rewind
                                && !written.contains(key)
                                && !enrolment.start().equals(start.key()))) {
                    enrolment = new Enrolment(
                            0, start.key(), resolved.computeIfAbsent(start, unused -> positions(subscription)));
                    wanted.put(key, enrolment);
                }
                windows.add(enrolment);
            }
            Enrolment malformed = saved.get(MALFORMED);
            if (malformed == null) {
                malformed = new Enrolment(0, "", earliest(windows));
                wanted.put(MALFORMED, malformed);
            }
            windows.add(malformed);
            if (wanted.isEmpty()) {
                return new Current(
                        windows, saved.values().stream().map(Enrolment::serial).collect(Collectors.toSet()));
            }
            written.addAll(write(wanted, entries));
        }
    }

    private Set<String> write(Map<String, Enrolment> wanted, Map<String, State.Entry> before) {
        long serial = takeSerials(wanted.size());
        Map<String, State.Entry> writes = new HashMap<>();
        for (Map.Entry<String, Enrolment> entry : wanted.entrySet()) {
            Enrolment numbered = new Enrolment(
                    serial++, entry.getValue().start(), entry.getValue().positions());
            State.Entry old = before.get(entry.getKey());
            writes.put(entry.getKey(), new State.Entry(numbered.format(), old == null ? 0 : old.version()));
        }
        return log.state().write(writes);
    }

    private long takeSerials(int count) {
        while (true) {
            State.Entry next = log.state().get(SERIAL);
            long first = next.version() == 0 ? 1 : Long.parseLong(next.value());
            if (!log.state()
                    .write(Map.of(SERIAL, new State.Entry(String.valueOf(first + count), next.version())))
                    .isEmpty()) {
                return first;
            }
        }
    }

    private Map<String, Position> positions(Follower subscription) {
        Start start = subscription.start();
        if (start instanceof Start.Since since) {
            return log.positionsAt(since.time());
        }
        if (start instanceof Start.Ago ago) {
            return log.positionsAt(clock.instant().minus(ago.duration()));
        }
        long offset = ((Start.Offset) start).offset();
        Map<String, Position> positions = offset == 0 ? log.starts() : log.ends();
        if (offset <= 0) {
            return positions;
        }
        String wrong = "the subscription " + subscription + " starts at offset " + offset + ", but the log ";
        if (positions.size() != 1) {
            throw new UnusableEngineException(wrong + "has " + positions.size() + " partitions; use 0, -1 or since");
        }
        Map.Entry<String, Position> end = positions.entrySet().iterator().next();
        if (log.describe(end.getValue()).matches(".*\\D.*")
                || end.getValue().record().bitLength() >= Long.SIZE) {
            throw new UnusableEngineException(wrong + "does not count its records; use 0, -1 or since");
        }
        if (end.getValue().isBefore(Position.of(offset))) {
            throw new UnusableEngineException(wrong + "ends at " + end.getValue());
        }
        return Map.of(end.getKey(), Position.of(offset));
    }

    /** A partition that any of them reads from its beginning is left out, which means the same here. */
    private static Map<String, Position> earliest(List<Enrolment> enrolments) {
        Map<String, Position> earliest = new HashMap<>(enrolments.get(0).positions());
        for (Enrolment enrolment : enrolments) {
            earliest.keySet().retainAll(enrolment.positions().keySet());
            earliest.replaceAll((partition, position) ->
                    position.min(requireNonNull(enrolment.positions().get(partition))));
        }
        return earliest;
    }
}
