package dev.serai.engine.local;

import static java.util.Objects.requireNonNullElse;

import dev.serai.engine.HistoryCheck;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.store.Sql;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a local log's history by one row. If the last rows are lost while the state stays, SQLite gives their numbers to new rows,
 * and those differ in the time at which they were stored.
 */
record LocalHistory(long number, long storedAt) {
    /** Returns the history up to and including a record. */
    static LocalHistory of(LogRecord record) {
        return new LocalHistory(record.position().offset() + 1, record.storedAt());
    }

    /** Implements {@link dev.serai.engine.Log#checkHistories} for the only partition. */
    static HistoryCheck check(Sql sql, @Nullable String savedText) throws SQLException {
        LocalHistory current = find(sql, "ORDER BY number DESC LIMIT 1").orElse(new LocalHistory(0, 0));
        String[] fields = requireNonNullElse(savedText, current.format()).split(" ", -1);
        LocalHistory saved = new LocalHistory(Long.parseLong(fields[0]), Long.parseLong(fields[1]));
        // A missing row before the end has been trimmed.
        boolean lost = find(sql, "WHERE number = ?", saved.number)
                .map(row -> !row.equals(saved))
                .orElse(saved.number > current.number);
        if (!lost) {
            return new HistoryCheck(current.format(), Position.SEALED, false);
        }
        long sharedRows = find(sql, "WHERE stored_at > ? ORDER BY stored_at, number LIMIT 1", saved.storedAt)
                .map(firstNew -> firstNew.number - 1)
                .orElse(current.number);
        return new HistoryCheck(current.format(), Position.of(Math.min(sharedRows, saved.number - 1)), true);
    }

    String format() {
        return number + " " + storedAt;
    }

    private static Optional<LocalHistory> find(Sql sql, String condition, Object... arguments) throws SQLException {
        return sql
                .list(
                        "SELECT number, stored_at FROM events " + condition,
                        row -> new LocalHistory(row.getLong(1), row.getLong(2)),
                        arguments)
                .stream()
                .findFirst();
    }
}
