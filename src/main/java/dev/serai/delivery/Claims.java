package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Follower;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The checkpoints of the partitions that this instance owns. Claiming one rewrites it under a new epoch, so every later
 * write by an earlier owner fails its compare-and-set. Blocks; for one thread at a time.
 */
final class Claims {
    /**
     * Where reading resumes.
     *
     * @param positions one for each of the scheduler's windows
     * @param checkedFrom where the check for malformed records began
     */
    record Resume(List<Position> positions, Position checkedFrom) {
        /** With the subscription that is furthest on, so that laggards delay nobody after a restart either. */
        Position head() {
            return Collections.max(positions.subList(0, positions.size() - 1));
        }
    }

    private static final class Claim {
        final List<Enrolment> windows;
        final List<Long> serials;
        BitSet barred = new BitSet();
        Checkpoint checkpoint;
        long version;
        boolean saved = true;

        Claim(List<Enrolment> windows, List<Long> serials, Checkpoint checkpoint, long version) {
            this.windows = windows;
            this.serials = serials;
            this.checkpoint = checkpoint;
            this.version = version;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Claims.class);
    private static final String PREFIX = Checkpoint.PREFIX;

    private final String engine;
    private final Log log;
    private final Roster roster;
    private final Lineage lineage;
    private final List<? extends Follower> subscriptions;
    private final Map<String, Claim> claims = new HashMap<>();

    Claims(String engine, Log log, Roster roster, List<? extends Follower> subscriptions) {
        this.engine = engine;
        this.log = log;
        this.roster = roster;
        this.lineage = new Lineage(engine, subscriptions);
        this.subscriptions = subscriptions;
    }

    static String deleted(String subscription, String origin, String earliest) {
        return subscription + ": has lost the records from " + origin + " up to " + earliest
                + ", which the engine deleted before they were read. Lengthen its retention.";
    }

    /** A partition that its last owner wrote to in the meantime is left out, to be claimed again. */
    Map<String, Resume> claim(Set<String> partitions) {
        // Checkpoints first: then every serial in them whose enrolment still exists is in the roster.
        Map<String, State.Entry> entries = log.state().read(PREFIX);
        Roster.Current enrolments = roster.current();
        Map<String, Position> starts = log.starts();
        Map<String, Position> ends = log.ceilings();
        Map<String, Set<String>> ancestors = log.ancestors();
        List<Long> serials =
                enrolments.windows().stream().map(Enrolment::serial).toList();
        Map<String, Resume> resumes = new HashMap<>();
        Map<String, Claim> wanted = new HashMap<>();
        for (String partition : partitions) {
            Position start = starts.get(partition);
            Position end = ends.get(partition);
            if (start == null || end == null) {
                continue;
            }
            State.Entry entry = entries.get(PREFIX + partition);
            Map<Long, Position> saved = Checkpoint.positions(partition, entries);
            saved.keySet().retainAll(enrolments.serials());
            Resume resume = resume(partition, enrolments.windows(), saved, start, end);
            long version = entry == null ? 0 : entry.version();
            resumes.put(partition, resume);
            Claim claim = new Claim(
                    enrolments.windows(),
                    serials,
                    with(new Checkpoint(version + 1, saved), serials, resume.positions()),
                    version);
            if (ancestors.containsKey(partition)) {
                BitSet unread = new BitSet();
                IntStream.range(0, subscriptions.size())
                        .filter(i -> !saved.containsKey(serials.get(i))
                                || !start.isBefore(resume.positions().get(i)))
                        .forEach(unread::set);
                claim.barred =
                        lineage.barred(unread, ancestors.get(partition), starts.keySet(), claim.windows, entries);
            }
            wanted.put(partition, claim);
        }
        resumes.keySet().retainAll(write(wanted));
        wanted.keySet().retainAll(resumes.keySet());
        claims.putAll(wanted);
        return resumes;
    }

    /** The subscriptions, by index, that {@link Lineage} bars from a partition. */
    BitSet barred(String partition) {
        return (BitSet) requireNonNull(claims.get(partition)).barred.clone();
    }

    /** Whether every subscription is barred from it, so that there is nobody to read it for. */
    boolean isShut(String partition) {
        return barred(partition).cardinality() == subscriptions.size();
    }

    boolean has(String partition) {
        return claims.containsKey(partition);
    }

    /** Looks again at who is barred, and returns the partitions where that has changed. */
    Set<String> liftBars() {
        if (claims.values().stream().allMatch(claim -> claim.barred.isEmpty())) {
            return Set.of();
        }
        Map<String, State.Entry> entries = log.state().read(PREFIX);
        Map<String, Set<String>> ancestors = log.ancestors();
        Set<String> existing = log.ceilings().keySet();
        Set<String> changed = new HashSet<>();
        claims.forEach((partition, claim) -> {
            BitSet before = claim.barred;
            claim.barred = lineage.barred(
                    before, ancestors.getOrDefault(partition, Set.of()), existing, claim.windows, entries);
            if (!claim.barred.equals(before)) {
                changed.add(partition);
            }
        });
        return changed;
    }

    /** Notes the windows' positions, for the next {@link #save}. Those of unknown subscriptions stay as they are. */
    void update(String partition, List<Position> positions) {
        Claim claim = claims.get(partition);
        if (claim != null) {
            Checkpoint next = with(claim.checkpoint, claim.serials, positions);
            claim.saved &= next.equals(claim.checkpoint);
            claim.checkpoint = next;
        }
    }

    /** Writes what has changed, and says whether every partition is still this instance's. */
    boolean save() {
        Map<String, Claim> unsaved = new HashMap<>(claims);
        unsaved.values().removeIf(claim -> claim.saved);
        unsaved.keySet().removeAll(write(unsaved));
        if (unsaved.isEmpty()) {
            return true;
        }
        // A write that seemed to fail may have happened. Only another epoch means another owner.
        Map<String, State.Entry> entries = log.state().read(PREFIX);
        boolean owned = true;
        for (Map.Entry<String, Claim> lost : unsaved.entrySet()) {
            State.Entry entry = entries.get(PREFIX + lost.getKey());
            if (entry != null
                    && Checkpoint.parse(lost.getKey(), entry).epoch()
                            == lost.getValue().checkpoint.epoch()) {
                lost.getValue().version = entry.version();
            } else {
                claims.remove(lost.getKey());
                owned = false;
            }
        }
        return save() && owned;
    }

    void release(Set<String> partitions) {
        claims.keySet().removeAll(partitions);
    }

    /** For each partition, the position of the subscription that is furthest behind. */
    Map<String, Position> slowest() {
        Map<String, Position> slowest = new HashMap<>();
        claims.forEach((partition, claim) -> claim.serials.forEach(serial -> slowest.merge(
                partition, requireNonNull(claim.checkpoint.positions().get(serial)), Position::min)));
        return slowest;
    }

    private Resume resume(
            String partition, List<Enrolment> windows, Map<Long, Position> saved, Position start, Position end) {
        List<Position> positions = new ArrayList<>();
        for (Enrolment window : windows) {
            Position position =
                    saved.getOrDefault(window.serial(), window.positions().getOrDefault(partition, start));
            boolean outside = position.isBefore(start) || end.isBefore(position);
            if (outside && positions.size() < subscriptions.size()) {
                String name = subscriptions.get(positions.size()).toString();
                String origin = engine + ":" + partition + ":" + log.describe(position);
                LOG.error(
                        position.isBefore(start)
                                ? deleted(name, origin, log.describe(start))
                                : name + ": starts over, because " + origin
                                        + " lies past the end of a log that was cut or replaced.");
            }
            positions.add(outside ? start : position);
        }
        Position checkedFrom = windows.get(windows.size() - 1).positions().getOrDefault(partition, start);
        return new Resume(positions, checkedFrom.min(positions.get(positions.size() - 1)));
    }

    private Set<String> write(Map<String, Claim> changed) {
        if (changed.isEmpty()) {
            return Set.of();
        }
        Map<String, State.Entry> writes = new HashMap<>();
        changed.forEach((partition, claim) ->
                writes.put(PREFIX + partition, new State.Entry(claim.checkpoint.format(), claim.version)));
        Set<String> keys = log.state().write(writes);
        Set<String> written = new HashSet<>();
        changed.forEach((partition, claim) -> {
            if (keys.contains(PREFIX + partition)) {
                claim.version++;
                claim.saved = true;
                written.add(partition);
            }
        });
        return written;
    }

    private static Checkpoint with(Checkpoint checkpoint, List<Long> serials, List<Position> positions) {
        Map<Long, Position> merged = new HashMap<>(checkpoint.positions());
        for (int i = 0; i < serials.size(); i++) {
            merged.put(serials.get(i), positions.get(i));
        }
        return new Checkpoint(checkpoint.epoch(), merged);
    }
}
