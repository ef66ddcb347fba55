package dev.serai.engine.local;

import dev.serai.engine.AppendException;
import dev.serai.engine.HistoryCheck;
import dev.serai.engine.Log;
import dev.serai.engine.LogConsumer;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.RecordBatch;
import dev.serai.engine.StateStore;
import dev.serai.engine.TrimmableLog;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.RawRecord;
import dev.serai.event.StructuredFormat;
import dev.serai.json.SafeText;
import dev.serai.store.Database;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.ResultSet;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The built-in log: one partition in an SQLite file in the data folder. A file lock keeps other processes from using it. */
public final class LocalLog implements Log, TrimmableLog {
    static final String PARTITION = "0";

    /** SQLite numbers rows from 1 and positions start at 0, so a record's position is its {@code number} minus one. */
    private static final List<List<String>> MIGRATIONS = List.of(List.of(
            "CREATE TABLE events (number INTEGER PRIMARY KEY, stored_at INTEGER NOT NULL, event BLOB NOT NULL)",
            "CREATE INDEX events_by_time ON events (stored_at)",
            "CREATE TABLE state (key TEXT PRIMARY KEY, version INTEGER NOT NULL, value TEXT NOT NULL)"));

    private static final String END_QUERY = "SELECT coalesce(max(number), 0) FROM events";

    private final FileChannel lock;
    private final Database database;
    private final String bus;
    private final String name;
    private final Clock clock;
    private final Object endMonitor = new Object();
    private long end;

    /** Counts how often the log was found to have lost its last rows. */
    private volatile int truncations;

    private boolean closed;

    /** Opens the file at once, so that startup fails if another process uses the folder or the file has a newer format. */
    public LocalLog(Path dataFolder, String bus, String name, Clock clock) {
        this.bus = bus;
        this.name = name;
        Path folder = dataFolder.resolve("engines");
        this.clock = clock;
        lock = lock(folder, name);
        try {
            database = new Database(folder.resolve(name + ".db"), MIGRATIONS);
        } catch (RuntimeException e) {
            unlock();
            throw e;
        }
        end = database.read(sql -> sql.number(END_QUERY));
    }

    /** Returns whether the last check found the file deleted or replaced. Does not block. */
    public boolean isFileLost() {
        return database.isFileLost();
    }

    /** Checks the log's files, as {@link Database#checkFiles} describes. */
    public boolean checkFiles() {
        return database.checkFiles();
    }

    @Override
    public void prepare() {}

    @Override
    public CompletableFuture<Void> append(List<Event> events) {
        if (database.isFileLost()) {
            return CompletableFuture.failedFuture(
                    AppendException.unavailable("the file of the engine " + name + " was deleted or replaced"));
        }
        List<byte[]> records = events.stream().map(StructuredFormat::writeExact).toList();
        return database.write(sql -> {
                    // Stored times never decrease, so one index look-up finds the first record from a given time.
                    long now = Math.max(clock.millis(), sql.number("SELECT coalesce(max(stored_at), 0) FROM events"));
                    for (byte[] record : records) {
                        sql.update("INSERT INTO events (stored_at, event) VALUES (?, ?)", now, record);
                    }
                    long newEnd = sql.number(END_QUERY);
                    checkEnd(newEnd - records.size());
                    return newEnd;
                })
                .handle((newEnd, failure) -> {
                    if (failure != null) {
                        throw new AppendException(AppendException.Kind.UNKNOWN, SafeText.of(failure), failure);
                    }
                    synchronized (endMonitor) {
                        end = Math.max(end, newEnd);
                        endMonitor.notifyAll();
                    }
                    return null;
                });
    }

    @Override
    public Map<String, Position> starts() {
        return queryPosition("SELECT coalesce(min(number) - 1, 0) FROM events");
    }

    @Override
    public Map<String, Position> ends() {
        return queryPosition(END_QUERY);
    }

    @Override
    public Map<String, HistoryCheck> checkHistories(Set<String> partitions, Map<String, String> saved) {
        // The lock keeps an append from raising the known end after the stored one was read.
        synchronized (endMonitor) {
            end = Math.min(end, database.read(sql -> sql.number(END_QUERY)));
        }
        return Map.of(PARTITION, database.read(sql -> LocalHistory.check(sql, saved.get(PARTITION))));
    }

    @Override
    public Map<String, Position> positionsAt(Instant time) {
        return queryPosition(
                "SELECT coalesce((SELECT number - 1 FROM events WHERE stored_at >= ? ORDER BY stored_at, number LIMIT 1), ("
                        + END_QUERY + "))",
                time.toEpochMilli());
    }

    @Override
    public RecordBatch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        long limit = until.offset() + (until.index() > 0 ? 1 : 0);
        return database.read(sql -> {
            List<LogRecord> records = new ArrayList<>();
            long next = from.offset();
            try (ResultSet rows = sql.query(
                    "SELECT number, stored_at, event FROM events WHERE number > ? AND number <= ? ORDER BY number",
                    next,
                    limit)) {
                for (long bytes = 0; records.size() < maxRecords && bytes < maxBytes && rows.next(); ) {
                    if (rows.getLong(1) - 1 > next) {
                        throw new PositionGoneException(Position.of(rows.getLong(1) - 1));
                    }
                    next = rows.getLong(1);
                    RawRecord raw = new RawRecord(Binding.HTTP, List.of(), null, rows.getBytes(3));
                    records.add(new LogRecord(Position.of(next - 1), rows.getLong(2), raw));
                    bytes += raw.size();
                }
            }
            if (records.isEmpty() && next < limit) {
                throw new PositionGoneException(until);
            }
            return new RecordBatch(partition, records, Position.of(next).min(until));
        });
    }

    @Override
    public LogConsumer subscribe(LogConsumer.RebalanceListener listener) {
        return new LocalLogConsumer(this, listener);
    }

    @Override
    public StateStore state() {
        return new LocalStateStore(database);
    }

    @Override
    public Optional<TrimmableLog> trimmable() {
        return Optional.of(this);
    }

    @Override
    public Set<String> partitions() {
        return Set.of(PARTITION);
    }

    /** Counts only the pages in use, because the file never shrinks and SQLite reuses its free pages. */
    @Override
    public long bytes(String partition) {
        return database.read(sql -> (sql.number("PRAGMA page_count") - sql.number("PRAGMA freelist_count"))
                * sql.number("PRAGMA page_size"));
    }

    @Override
    public List<Reader> readers() {
        return List.of(new Reader(bus, state(), partitions()));
    }

    /** Always keeps the last row. In an empty table, SQLite would number the next row from 1 again. */
    @Override
    public boolean trim(String partition, Position before) {
        return database.writeUnverified(sql -> sql.update(
                                "DELETE FROM events WHERE number <= min(?, (" + END_QUERY
                                        + ") - 1, (SELECT min(number) + 999 FROM events))",
                                before.offset()))
                        .join()
                > 0;
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            try {
                database.close();
            } finally {
                unlock();
            }
        }
    }

    /** Returns the end of the log, as soon as it lies after {@code position} or {@code wait} has passed. */
    @SuppressWarnings("WaitNotInLoop")
    Position awaitEnd(Position position, Duration wait) throws InterruptedException {
        synchronized (endMonitor) {
            if (end <= position.offset()) {
                endMonitor.wait(Math.max(1, wait.toMillis()));
            }
            return Position.of(end);
        }
    }

    int truncations() {
        return truncations;
    }

    /** Notices that another program has deleted the last rows, before an append commits new rows with their numbers. */
    private void checkEnd(long storedEnd) {
        synchronized (endMonitor) {
            if (storedEnd < end) {
                end = storedEnd;
                truncations++;
            }
        }
    }

    private Map<String, Position> queryPosition(String query, Object... arguments) {
        return Map.of(PARTITION, Position.of(database.read(sql -> sql.number(query, arguments))));
    }

    private static FileChannel lock(Path folder, String name) {
        try {
            Files.createDirectories(folder);
            FileChannel channel = FileChannel.open(
                    folder.resolve(name + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (!tryLock(channel)) {
                channel.close();
                throw new IllegalStateException("another Serai is using the engine " + name + " in "
                        + folder.getParent() + "; stop it, or give this one its own data folder");
            }
            return channel;
        } catch (IOException e) {
            throw new UncheckedIOException("the data folder " + folder.getParent() + " cannot be written: " + e, e);
        }
    }

    private static boolean tryLock(FileChannel channel) throws IOException {
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    private void unlock() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
