package dev.serai.history;

import dev.serai.json.SafeText;
import dev.serai.store.Database;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps run records in the store. Deliveries at the first attempt take turns in a ring of {@link #MAX_SUCCESSES} slots
 * for each subscription. Every other run is kept under its event's origin until it expires. Thread-safe.
 */
public final class RunRecordStore {
    public static final int MAX_SUCCESSES = 100;

    private static final int MAX_TEXT_LENGTH = 300;
    private static final int MAX_DELETED_PER_TRANSACTION = 20_000;

    /** Each statement costs a round trip to PostgreSQL, during which other writes wait. */
    private static final int ROWS_PER_STATEMENT = 20;

    private static final String UPSERT_ONE = upsert(1), UPSERT_MANY = upsert(ROWS_PER_STATEMENT);

    /** Selects run records. A null field matches any value. */
    public record Query(
            String namespace,
            @Nullable String subscription,
            @Nullable String eventId,
            @Nullable Outcome outcome,
            int limit) {}

    private final Database store;
    private final Duration retention;
    private final Clock clock;
    private final String id;
    private final Map<String, Integer> lastSuccessSlots = new ConcurrentHashMap<>();

    public RunRecordStore(Database store, Duration retention, Clock clock) {
        this.store = store;
        this.retention = retention;
        this.clock = clock;
        this.id = store.write(sql -> {
                    sql.update(
                            "INSERT INTO store_id VALUES (1, ?) ON CONFLICT DO NOTHING",
                            UUID.randomUUID().toString());
                    return sql.list("SELECT id FROM store_id", row -> row.getString(1))
                            .get(0);
                })
                .join();
    }

    /** Returns the random id that tells this store from those of other instances. */
    public String id() {
        return id;
    }

    /** Returns whether the record of a failure at that time would still be kept. */
    public boolean retains(Instant time) {
        return time.isAfter(clock.instant().minus(retention));
    }

    /** Stores the runs. Each replaces the record in its slot, except that a failed attempt never hides that the event went undelivered before. Does not block. */
    public CompletableFuture<?> store(List<RunRecord> runs) {
        // Rows are written in a fixed order, or two instances that write the same slots could deadlock.
        Map<String, @Nullable Object[]> byKey = new TreeMap<>();
        for (RunRecord run : runs) {
            String slot = slot(run);
            byKey.put(slot + "/" + run.namespace() + "/" + run.subscription(), columns(run, slot));
        }
        List<@Nullable Object[]> rows = List.copyOf(byKey.values());
        return store.write(sql -> {
            for (int first = 0; first < rows.size(); ) {
                int count = rows.size() - first >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
                sql.update(
                        count == 1 ? UPSERT_ONE : UPSERT_MANY,
                        rows.subList(first, first + count).stream()
                                .flatMap(Stream::of)
                                .toArray());
                first += count;
            }
            return runs.size();
        });
    }

    /** Returns the matching records, newest first. Blocks. */
    public List<RunRecord> find(Query query) {
        StringBuilder where = new StringBuilder("namespace = ?");
        List<Object> values = new ArrayList<>(List.of(query.namespace()));
        BiConsumer<String, @Nullable String> addCondition = (column, value) -> {
            if (value != null) {
                where.append(" AND ").append(column).append(" = ?");
                values.add(truncate(value));
            }
        };
        addCondition.accept("subscription", query.subscription());
        addCondition.accept("event_id", query.eventId());
        addCondition.accept(
                "outcome", query.outcome() == null ? null : query.outcome().label());
        values.add(query.limit());
        return store.read(sql -> sql.list(
                "SELECT * FROM runs WHERE " + where + " ORDER BY ended DESC LIMIT ?",
                row -> new RunRecord(
                        row.getString("namespace"),
                        row.getString("subscription"),
                        row.getString("event_id"),
                        row.getString("source"),
                        row.getString("type"),
                        row.getString("origin"),
                        Outcome.ofLabel(row.getString("outcome")),
                        row.getString("detail"),
                        row.getInt("attempts"),
                        Instant.ofEpochMilli(row.getLong("started")),
                        Instant.ofEpochMilli(row.getLong("ended"))),
                values.toArray()));
    }

    /** Deletes the expired records, in transactions that are short enough not to delay other writes. */
    public CompletableFuture<?> deleteExpired() {
        long cutoff = clock.millis() - retention.toMillis();
        return store.write(sql -> sql.update(
                        "DELETE FROM runs WHERE (namespace, subscription, slot) IN (SELECT namespace, subscription, slot FROM runs WHERE ended < ? LIMIT ?)",
                        cutoff,
                        MAX_DELETED_PER_TRANSACTION))
                .thenCompose(deleted -> deleted == MAX_DELETED_PER_TRANSACTION
                        ? deleteExpired()
                        : CompletableFuture.completedFuture(null));
    }

    private static String upsert(int rows) {
        return "INSERT INTO runs VALUES "
                + String.join(", ", Collections.nCopies(rows, "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")) + """
         ON CONFLICT (namespace, subscription, slot) DO UPDATE SET
          event_id = excluded.event_id, source = excluded.source, type = excluded.type, origin = excluded.origin,
          outcome = excluded.outcome, detail = excluded.detail, attempts = excluded.attempts,
          started = excluded.started, ended = excluded.ended
        WHERE excluded.outcome NOT IN ('retrying', 'halted') OR runs.outcome IN ('retrying', 'halted', 'delivered')
          OR runs.event_id <> excluded.event_id""";
    }

    private static @Nullable Object[] columns(RunRecord run, String slot) {
        return new @Nullable Object[] {
            run.namespace(),
            run.subscription(),
            slot,
            truncate(run.eventId()),
            truncate(run.source()),
            truncate(run.type()),
            truncate(run.origin()),
            run.outcome().label(),
            run.detail(),
            run.attempts(),
            run.started().toEpochMilli(),
            run.ended().toEpochMilli()
        };
    }

    private String slot(RunRecord run) {
        return run.detail() != null
                ? truncate(run.origin())
                : String.valueOf(lastSuccessSlots.merge(
                        run.namespace() + "/" + run.subscription(), 0, (last, unused) -> (last + 1) % MAX_SUCCESSES));
    }

    private static String truncate(String text) {
        return SafeText.of(text, MAX_TEXT_LENGTH);
    }
}
