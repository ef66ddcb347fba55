package dev.serai.deadletter;

import dev.serai.engine.Scan;
import dev.serai.store.Database;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Dead letters in the store's table, for a bus that declares no queue. */
public final class TableQueue implements DeadLetterQueue {
    /** Of one length, so that the text sorts as the time does. */
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

    private final Database store;

    public TableQueue(Database store) {
        this.store = store;
    }

    @Override
    public CompletableFuture<?> store(DeadLetter letter) {
        Failure failure = letter.failure();
        String id = UUID.randomUUID().toString();
        return store.write(sql -> sql.update(
                "INSERT INTO dead_letters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                letter.namespace(),
                letter.subscription(),
                failure.reason().label(),
                failure.detail(),
                failure.attempts(),
                failure.status(),
                failure.excerpt(),
                letter.origin(),
                TIME.format(letter.time()),
                letter.body()));
    }

    @Override
    public Scan scan(Instant before) {
        String until = TIME.format(before);
        return new Scan() {
            private String time = "";
            private String id = "";

            @Override
            public List<Stored> next() {
                return store.read(sql -> sql.list(
                        "SELECT * FROM dead_letters WHERE (time, id) > (?, ?) AND time < ? ORDER BY time, id LIMIT 32",
                        row -> {
                            time = row.getString("time");
                            id = row.getString("id");
                            return read(row);
                        },
                        time,
                        id,
                        until));
            }

            @Override
            public void delete(List<String> ids) {
                if (!ids.isEmpty()) {
                    store.write(sql -> {
                                for (String each : ids) {
                                    sql.update("DELETE FROM dead_letters WHERE id = ?", each);
                                }
                                return ids;
                            })
                            .join();
                }
            }
        };
    }

    private static Stored read(ResultSet row) throws SQLException {
        Integer status = row.getObject("status") == null ? null : row.getInt("status");
        Failure failure = new Failure(
                Failure.Reason.ofLabel(row.getString("reason")),
                row.getString("detail"),
                row.getInt("attempts"),
                status,
                row.getString("excerpt"));
        return new Stored(
                row.getString("id"),
                new DeadLetter(
                        row.getString("namespace"),
                        row.getString("subscription"),
                        failure,
                        row.getString("origin"),
                        Instant.parse(row.getString("time")),
                        row.getBytes("body")));
    }
}
