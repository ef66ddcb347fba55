package dev.serai.deadletter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.deadletter.DeadLetterQueue.Claim;
import dev.serai.deadletter.DeadLetterQueue.Stored;
import dev.serai.store.Database;
import dev.serai.store.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One pass over the table. Reading claims nothing, and the first claim takes a {@link TableLease}. */
final class TableScan implements DeadLetterQueue.Scan {
    /** A dead letter as it was read, without its body. {@code claimedBy} is empty if it was never claimed. */
    private record Row(
            String claimedBy, String namespace, @Nullable String subscription, String origin) {
        boolean isReplacedBy(DeadLetter deadLetter) {
            return origin.equals(deadLetter.origin())
                    && namespace.equals(deadLetter.namespace())
                    && (subscription == null || subscription.equals(deadLetter.subscription()));
        }
    }

    /** Has a fixed length, so that the text sorts in time order. */
    static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

    /** Far exceeds the number of deliveries that a repair has in flight. */
    private static final int MAX_RECENT_CLAIMS = 1024;

    private final Database store;
    private final String before;
    private final Duration claimDuration;
    private final Consumer<TableScan> onClose;

    /**
     * The other leases that this scan has seen unexpired. This scan does not claim their dead letters even after those
     * leases end, because a concurrent repair has just tried them.
     */
    private final Set<String> otherLeases = new HashSet<>();

    private final Set<String> refusedKeys = new HashSet<>();
    private final Map<String, Row> page = new HashMap<>();

    /** The rows that this scan has claimed most recently, by id and oldest first. Guarded by itself. */
    private final Map<String, Row> recentClaims = new LinkedHashMap<>();

    private volatile @Nullable TableLease lease;
    private String lastTime = "";
    private String lastId = "";

    TableScan(Database store, String before, Duration claimDuration, Consumer<TableScan> onClose) {
        this.store = store;
        this.before = before;
        this.claimDuration = claimDuration;
        this.onClose = onClose;
    }

    @Override
    public List<Stored> next() {
        page.clear();
        return store.read(sql -> {
            List<Stored> deadLetters = sql.list(
                    "SELECT * FROM dead_letters WHERE (time, id) > (?, ?) AND time < ? ORDER BY time, id LIMIT 32",
                    this::read,
                    lastTime,
                    lastId,
                    before);
            // A lease exists before its claims do, so reading the leases second misses none.
            otherLeases.addAll(sql.list(
                    "SELECT owner FROM dead_letter_leases WHERE expires > ?",
                    row -> row.getString(1),
                    sql.currentTimeMillis()));
            return deadLetters.stream()
                    .map(stored -> new Stored(
                            stored.id(),
                            stored.deadLetter(),
                            otherLeases.contains(row(stored.id()).claimedBy())))
                    .toList();
        });
    }

    @Override
    public boolean isOrdered() {
        return true;
    }

    @Override
    public void skipTo(Instant time) {
        lastTime = TIME.format(time);
    }

    @Override
    public Set<String> claim(List<Claim> claims) {
        if (claims.isEmpty()) {
            return Set.of();
        }
        TableLease currentLease = lease != null ? lease : new TableLease(store, claimDuration);
        lease = currentLease;
        Set<String> granted =
                store.write(sql -> claim(sql, claims, currentLease.owner())).join();
        synchronized (recentClaims) {
            for (Claim claim : claims) {
                if (granted.contains(claim.id())) {
                    recentClaims.put(claim.id(), row(claim.id()));
                } else if (claim.orderingKey() != null) {
                    refusedKeys.add(claim.orderingKey());
                }
            }
            while (recentClaims.size() > MAX_RECENT_CLAIMS) {
                recentClaims.remove(recentClaims.keySet().iterator().next());
            }
        }
        return granted;
    }

    @Override
    public boolean holds(String id) {
        TableLease currentLease = lease;
        synchronized (recentClaims) {
            return currentLease != null && currentLease.isValid() && recentClaims.containsKey(id);
        }
    }

    @Override
    public void delete(List<String> ids) {
        if (!ids.isEmpty()) {
            store.write(sql -> {
                        for (String id : ids) {
                            sql.update("DELETE FROM dead_letters WHERE id = ?", id);
                        }
                        return ids;
                    })
                    .join();
            synchronized (recentClaims) {
                ids.forEach(recentClaims::remove);
            }
        }
    }

    @Override
    public void close() {
        end(TableLease::release);
    }

    @Override
    public void abandon() {
        end(TableLease::stopRenewing);
    }

    /**
     * Returns the owner of this scan's lease if the dead letter replaces one that this scan has claimed, and null
     * otherwise. Thread-safe.
     */
    @Nullable
    String ownerOfReplacement(DeadLetter deadLetter) {
        synchronized (recentClaims) {
            TableLease currentLease = lease;
            return currentLease != null && recentClaims.values().stream().anyMatch(row -> row.isReplacedBy(deadLetter))
                    ? currentLease.owner()
                    : null;
        }
    }

    private void end(Consumer<TableLease> endLease) {
        onClose.accept(this);
        TableLease currentLease = lease;
        if (currentLease != null) {
            endLease.accept(currentLease);
        }
    }

    /** Each claim is a compare-and-set, which fails if another scan has claimed or deleted the row since it was read. */
    private Set<String> claim(Sql sql, List<Claim> claims, String owner) throws SQLException {
        Set<String> granted = new HashSet<>();
        Set<String> refusedNow = new HashSet<>();
        for (Claim claim : claims) {
            String previous = row(claim.id()).claimedBy();
            String key = claim.orderingKey();
            if (!otherLeases.contains(previous)
                    && (key == null || !(refusedKeys.contains(key) || refusedNow.contains(key)))
                    && sql.update(
                                    "UPDATE dead_letters SET claimed_by = ? WHERE id = ? AND coalesce(claimed_by, '') = ?",
                                    owner,
                                    claim.id(),
                                    previous)
                            == 1) {
                granted.add(claim.id());
            } else if (key != null) {
                refusedNow.add(key);
            }
        }
        return granted;
    }

    private Row row(String id) {
        return requireNonNull(page.get(id), "only a dead letter of the latest page can be claimed");
    }

    private Stored read(ResultSet row) throws SQLException {
        lastTime = row.getString("time");
        lastId = row.getString("id");
        Integer status = row.getObject("status") == null ? null : row.getInt("status");
        Failure failure = new Failure(
                Failure.Reason.ofLabel(row.getString("reason")),
                row.getString("detail"),
                row.getInt("attempts"),
                status,
                row.getString("excerpt"));
        DeadLetter deadLetter = new DeadLetter(
                row.getString("namespace"),
                row.getString("subscription"),
                failure,
                row.getString("origin"),
                Instant.parse(lastTime),
                row.getBytes("body"));
        page.put(
                lastId,
                new Row(
                        requireNonNullElse(row.getString("claimed_by"), ""),
                        deadLetter.namespace(),
                        deadLetter.subscription(),
                        deadLetter.origin()));
        return new Stored(lastId, deadLetter, false);
    }
}
