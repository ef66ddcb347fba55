package dev.serai.deadletter;

import dev.serai.store.Database;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Dead letters in the store's table, for a bus that declares no queue. */
public final class TableDeadLetterQueue implements DeadLetterQueue {

    private final Database store;
    private final Duration claimDuration;
    private final Set<TableScan> openScans = ConcurrentHashMap.newKeySet();

    public TableDeadLetterQueue(Database store) {
        this(store, Heartbeat.CLAIM_DURATION);
    }

    TableDeadLetterQueue(Database store, Duration claimDuration) {
        this.store = store;
        this.claimDuration = claimDuration;
    }

    @Override
    public String address() {
        return "serai:table";
    }

    @Override
    public CompletableFuture<?> store(DeadLetter deadLetter, Function<Write, CompletableFuture<?>> route) {
        return route.apply(new Write(deadLetter, Map.of(), () -> insert(deadLetter)));
    }

    @Override
    public Scan scan(Instant before) {
        TableScan scan = new TableScan(store, TableScan.TIME.format(before), claimDuration, openScans::remove);
        openScans.add(scan);
        return scan;
    }

    /** The subqueries are separate so that each reads only an index. */
    @Override
    public Backlog backlog() {
        return store.read(sql -> sql.list(
                        "SELECT (SELECT COUNT(*) FROM dead_letters), (SELECT MIN(time) FROM dead_letters)",
                        row -> new Backlog(
                                row.getLong(1),
                                Optional.ofNullable(row.getString(2))
                                        .map(Instant::parse)
                                        .orElse(null))))
                .get(0);
    }

    @Override
    public void check() {
        if (store.isFileLost()) {
            throw new IllegalStateException("the file of the store was deleted or replaced");
        }
        store.read(sql -> sql.number("SELECT 1"));
    }

    /** A dead letter that a running repair stores again is claimed by that repair from the start. */
    private CompletableFuture<?> insert(DeadLetter deadLetter) {
        Failure failure = deadLetter.failure();
        String id = UUID.randomUUID().toString();
        String claimedBy = openScans.stream()
                .map(scan -> scan.ownerOfReplacement(deadLetter))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        return store.write(sql -> sql.update(
                "INSERT INTO dead_letters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                deadLetter.namespace(),
                deadLetter.subscription(),
                failure.reason().label(),
                failure.detail(),
                failure.attempts(),
                failure.status(),
                failure.excerpt(),
                deadLetter.origin(),
                TableScan.TIME.format(deadLetter.time()),
                deadLetter.body(),
                claimedBy));
    }
}
