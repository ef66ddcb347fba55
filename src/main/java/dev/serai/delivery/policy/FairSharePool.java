package dev.serai.delivery.policy;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shares a limited resource, such as bytes or connections, among subscriptions. It divides the resource at three levels.
 *
 * <ul>
 *   <li>A quarter of the limit is reserved for the namespaces, in equal parts.
 *   <li>A <em>group</em> has the subscriptions of a namespace that are likely to stall together. It may take more only while it uses less
 *       than what is still free, so some of the resource stays free however many groups stall. Network switches share their buffers in this
 *       way, and call it a dynamic threshold.
 *   <li>The same rule divides a group's part among its accounts. An account's first request has a higher threshold, and may wait in the
 *       group's queue. The caller repeats any later request when the account releases something.
 * </ul>
 */
public final class FairSharePool {
    /**
     * Identifies a group.
     *
     * @param available whether the subscribers are known to answer. Only such groups may take the last eighth of the limit
     */
    public record GroupKey(String namespace, String name, boolean available) {}

    /** Something that several accounts can hold at once, such as one event. It counts once in the pool, and once in each group. */
    public static final class SharedItem {
        private final long size;
        private int groups;
        private @Nullable Namespace chargedTo;

        public SharedItem(long size) {
            this.size = size;
        }
    }

    /** The group that an amount was charged to. An account can move to another group before it releases the amount. */
    public static final class Group {
        private final GroupKey key;
        private final Namespace namespace;
        private final Set<Account> waiting = new LinkedHashSet<>();
        private final Map<SharedItem, int[]> references = new HashMap<>();
        private long used;

        private Group(GroupKey key, Namespace namespace) {
            this.key = key;
            this.namespace = namespace;
        }
    }

    /** One subscription's use of the pool. */
    public final class Account {
        private final Runnable onWake;
        private Group group;
        private long used;
        private long wanted;
        private boolean waiting;
        private boolean woken;

        /** {@code onWake} runs when the account has reached the head of its queue, and its amount is free. */
        public Account(GroupKey key, Runnable onWake) {
            this.group = group(key);
            this.onWake = onWake;
        }

        public void moveTo(GroupKey key) {
            Group next = group(key);
            if (!next.equals(group)) {
                boolean wasWaiting = waiting;
                stopWaiting();
                group = next;
                if (wasWaiting) {
                    await(wanted);
                }
            }
        }

        /**
         * Returns whether the account may take this amount now.
         *
         * @param first whether the caller holds nothing that it could release first
         */
        public boolean mayAcquire(long amount, @Nullable SharedItem item, boolean first) {
            if (!woken && !group.waiting.isEmpty()) {
                return false;
            }
            long itemSize = item == null ? 0 : item.size;
            long groupCost = amount + (item == null || group.references.containsKey(item) ? 0 : itemSize);
            long poolCost = amount + (item == null || item.groups > 0 ? 0 : itemSize);
            return fits(group.used, groupCost + (first ? 0 : used), free(group), poolCost, first);
        }

        /** Charges the amount whether or not it is free, and returns what {@link #release} needs. */
        public Group acquire(long amount, @Nullable SharedItem item) {
            woken = false;
            used += amount + (item == null ? 0 : item.size);
            group.used += amount;
            charge(group.namespace, amount);
            if (item != null && group.references.computeIfAbsent(item, unused -> new int[1])[0]++ == 0) {
                group.used += item.size;
                if (item.groups++ == 0) {
                    item.chargedTo = group.namespace;
                    charge(group.namespace, item.size);
                }
            }
            return group;
        }

        public void release(Group charged, long amount, @Nullable SharedItem item) {
            used -= amount + (item == null ? 0 : item.size);
            charged.used -= amount;
            charge(charged.namespace, -amount);
            if (item != null && --requireNonNull(charged.references.get(item))[0] == 0) {
                charged.references.remove(item);
                charged.used -= item.size;
                if (--item.groups == 0) {
                    charge(requireNonNull(item.chargedTo), -item.size);
                }
            }
        }

        /** Queues the account, after its first request was refused. */
        public void await(long amount) {
            wanted = amount;
            waiting = true;
            woken = false;
            group.waiting.add(this);
            groupsWithWaiters.add(group);
            onWaiting.run();
        }

        public boolean isUnused() {
            return used == 0;
        }

        public boolean isWaiting() {
            return waiting;
        }

        public void stopWaiting() {
            if (waiting) {
                waiting = false;
                group.waiting.remove(this);
            }
        }

        /** Returns the amount that is free for this account's group. It is negative if the pool is overdrawn. */
        public long freeAmount() {
            return free(group);
        }
    }

    private static final class Namespace {
        private long used;
    }

    /** A group's first requests may use this many times what stays free, which is three quarters of the limit if the group is alone. */
    private static final int FIRST_REQUEST_FACTOR = 3;

    private final Runnable onWaiting;
    private final Map<String, Namespace> namespaces = new HashMap<>();
    private final Map<GroupKey, Group> groups = new HashMap<>();
    private final Set<Group> groupsWithWaiters = new LinkedHashSet<>();
    private long limit;
    private long reservedPerNamespace;
    private long unreservedFree;

    /** {@code onWaiting} runs whenever an account is queued. The owner must then call {@link #wakeWaiters} until that returns false. */
    public FairSharePool(Runnable onWaiting) {
        this.onWaiting = onWaiting;
    }

    /** Sets the limit, and forgets unused groups. Every account must afterwards {@linkplain Account#moveTo move to} its group again. */
    public void configure(long nextLimit, Set<String> namespaceNames) {
        groups.values().removeIf(group -> group.used == 0 && group.waiting.isEmpty());
        namespaces.entrySet().removeIf(entry -> entry.getValue().used == 0 && !namespaceNames.contains(entry.getKey()));
        limit = nextLimit;
        reservedPerNamespace = limit / 4 / Math.max(1, namespaceNames.size());
        unreservedFree = limit
                - reservedPerNamespace * namespaceNames.size()
                - namespaces.values().stream().mapToLong(this::excess).sum();
    }

    public long used() {
        return namespaces.values().stream()
                .mapToLong(namespace -> namespace.used)
                .sum();
    }

    /** Wakes as many queued accounts as the free amount can serve, and returns whether any still waits. Groups take turns in coming first. */
    public boolean wakeWaiters() {
        long promised = 0;
        for (Group group : List.copyOf(groupsWithWaiters)) {
            long promisedBefore = promised;
            while (!group.waiting.isEmpty()) {
                Account account = group.waiting.iterator().next();
                if (!fits(
                        group.used + promised - promisedBefore,
                        account.wanted,
                        free(group) - promised,
                        account.wanted,
                        true)) {
                    break;
                }
                promised += account.wanted;
                account.stopWaiting();
                account.woken = true;
                account.onWake.run();
            }
            if (promised > promisedBefore || group.waiting.isEmpty()) {
                groupsWithWaiters.remove(group);
                if (!group.waiting.isEmpty()) {
                    groupsWithWaiters.add(group);
                }
            }
        }
        return !groupsWithWaiters.isEmpty();
    }

    /** An empty group may overdraw the pool by one request, because a request can be larger than the whole limit. */
    private static boolean fits(long groupUsed, long groupCost, long free, long poolCost, boolean first) {
        return groupUsed == 0
                ? free > 0
                : groupUsed + groupCost <= (first ? FIRST_REQUEST_FACTOR : 1) * (free - poolCost);
    }

    private long free(Group group) {
        long unreserved = unreservedFree - (group.key.available() ? 0 : limit / 8);
        long reserved = reservedPerNamespace - group.namespace.used;
        return reserved > 0 ? reserved + Math.max(0, unreserved) : unreserved;
    }

    private Group group(GroupKey key) {
        return groups.computeIfAbsent(
                key, unused -> new Group(key, namespaces.computeIfAbsent(key.namespace(), name -> new Namespace())));
    }

    private void charge(Namespace namespace, long amount) {
        unreservedFree += excess(namespace);
        namespace.used += amount;
        unreservedFree -= excess(namespace);
    }

    private long excess(Namespace namespace) {
        return Math.max(0, namespace.used - reservedPerNamespace);
    }
}
