package dev.serai.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.StateFormat;
import dev.serai.engine.StateStore;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The instances of a bus, as one small value in an engine's state store. Each instance renews its entry every few seconds, and has a
 * numbered slot for a larger report that it writes only on a change. Slots are reused, because a state store cannot delete keys.
 *
 * <p>{@link #others} and {@link #readReport} are thread-safe, and one thread at a time may call the other methods. All of them block.
 */
public final class InstanceRoster {
    /**
     * An instance's entry.
     *
     * @param heartbeat changes with each renewal
     * @param renewedAt the time of the last renewal, on that instance's clock
     * @param partitions how many partitions the instance owned then, by engine
     */
    public record Member(String name, int slot, long heartbeat, Instant renewedAt, Map<String, Integer> partitions) {}

    /** {@code silent} says that the instance has stopped renewing its entry, so that its entry and its report may be wrong by now. */
    public record Peer(Member member, boolean silent) {}

    /** When this instance first saw a renewal, on its own monotonic clock. */
    private record Sighting(long heartbeat, long seenAt) {}

    public static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(3);

    private static final long SILENT_NANOS = LogConsumer.LEASE.toNanos();
    private static final long EVICTION_NANOS = Duration.ofMinutes(1).toNanos();
    private static final String KEY = "instances";
    private static final String REPORT_PREFIX = "report/";
    private static final int MAX_ATTEMPTS = 5;
    private static final int NONE = -1;

    private final Supplier<StateStore> store;
    private final String name;
    private final Clock clock;
    private final LongSupplier nanoTime;

    /** By name. It is guarded by its own monitor. */
    private final Map<String, Sighting> sightings = new HashMap<>();

    private int slot = NONE;
    private long reportVersion = NONE;

    public InstanceRoster(Supplier<StateStore> store, String name, Clock clock, LongSupplier nanoTime) {
        this.store = store;
        this.name = name;
        this.clock = clock;
        this.nanoTime = nanoTime;
    }

    /** Returns whether this instance has a slot, as far as it knows. */
    public boolean hasSlot() {
        return slot != NONE;
    }

    /**
     * Renews this instance's entry, and removes the instances that have long been silent.
     *
     * @return whether the instance has had to join, so that its slot does not hold its report
     */
    public boolean renew(Map<String, Integer> partitions) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            StateStore.Entry entry = store.get().get(KEY);
            Map<String, Member> members = parse(entry);
            Member before = members.remove(name);
            nanosSinceRenewal(members).forEach((other, nanos) -> {
                if (nanos >= EVICTION_NANOS) {
                    members.remove(other);
                }
            });
            int next = before != null ? before.slot() : freeSlot(members.values());
            members.put(name, new Member(name, next, entry.version(), clock.instant(), partitions));
            if (write(members, entry)) {
                boolean joined = before == null || next != slot;
                reportVersion = joined ? NONE : reportVersion;
                slot = next;
                return joined;
            }
        }
        throw new IllegalStateException("other instances keep changing the list of instances");
    }

    /** Writes this instance's report. If another instance has taken the slot, this one gives the slot up, and the method throws. */
    public void writeReport(String report) {
        String key = REPORT_PREFIX + slot;
        long version =
                reportVersion != NONE ? reportVersion : store.get().get(key).version();
        reportVersion = version;
        if (store.get()
                .write(Map.of(key, new StateStore.Entry(report, version)))
                .isEmpty()) {
            slot = NONE;
            throw new IllegalStateException("another write has changed " + key);
        }
        reportVersion++;
    }

    /** Removes this instance's entry. */
    public void leave() {
        slot = NONE;
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            StateStore.Entry entry = store.get().get(KEY);
            Map<String, Member> members = parse(entry);
            if (members.remove(name) == null || write(members, entry)) {
                return;
            }
        }
    }

    public List<Peer> others() {
        Map<String, Member> members = parse(store.get().get(KEY));
        members.remove(name);
        Map<String, Long> silence = nanosSinceRenewal(members);
        return members.values().stream()
                .map(member -> new Peer(member, requireNonNull(silence.get(member.name())) >= SILENT_NANOS))
                .toList();
    }

    /** Returns what a member's slot holds, which may still be the report of the slot's previous owner. */
    public StateStore.Entry readReport(Member member) {
        return store.get().get(REPORT_PREFIX + member.slot());
    }

    /**
     * Clocks are compared only for an instance that is seen for the first time. A clock that is wrong can then make that instance look silent
     * until its next renewal, and cannot get it removed.
     */
    private Map<String, Long> nanosSinceRenewal(Map<String, Member> members) {
        synchronized (sightings) {
            long now = nanoTime.getAsLong();
            Map<String, Long> silence = new HashMap<>();
            sightings.keySet().retainAll(members.keySet());
            members.forEach((other, member) -> {
                Sighting sighting = sightings.get(other);
                if (sighting == null || sighting.heartbeat() != member.heartbeat()) {
                    long ageMillis = sighting == null
                            ? Math.max(0, clock.millis() - member.renewedAt().toEpochMilli())
                            : 0;
                    sighting = new Sighting(
                            member.heartbeat(), now - Math.min(SILENT_NANOS, TimeUnit.MILLISECONDS.toNanos(ageMillis)));
                    sightings.put(other, sighting);
                }
                silence.put(other, now - sighting.seenAt());
            });
            return silence;
        }
    }

    private static int freeSlot(Collection<Member> members) {
        BitSet taken = new BitSet();
        members.forEach(member -> taken.set(member.slot()));
        return taken.nextClearBit(0);
    }

    private static Map<String, Member> parse(StateStore.Entry entry) {
        Map<String, Member> members = new TreeMap<>();
        if (entry.version() > 0) {
            StateFormat.parse(KEY, entry)
                    .path("members")
                    .forEachEntry((name, json) -> members.put(
                            name,
                            new Member(
                                    name,
                                    json.path("slot").asInt(),
                                    json.path("beat").asLong(),
                                    Instant.parse(json.path("renewedAt").asText()),
                                    json.path("partitions")
                                            .propertyStream()
                                            .collect(Collectors.toMap(
                                                    Map.Entry::getKey,
                                                    count -> count.getValue().asInt())))));
        }
        return members;
    }

    private boolean write(Map<String, Member> members, StateStore.Entry before) {
        ObjectNode json = StateFormat.create();
        ObjectNode byName = json.putObject("members");
        members.values()
                .forEach(member -> member.partitions()
                        .forEach(byName.putObject(member.name())
                                .put("slot", member.slot())
                                .put("beat", member.heartbeat())
                                .put("renewedAt", member.renewedAt().toString())
                                .putObject("partitions")::put));
        return !store.get()
                .write(Map.of(KEY, new StateStore.Entry(json.toString(), before.version())))
                .isEmpty();
    }
}
