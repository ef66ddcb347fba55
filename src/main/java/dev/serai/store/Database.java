package dev.serai.store;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Batcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An SQL database. Concurrent writes are grouped into one transaction, and complete only once that transaction is
 * synced to disk. Thread-safe.
 *
 * <p>An open SQLite file keeps accepting writes after it is deleted. Each commit is therefore followed by a check that
 * the path still leads to the file, and the commit's writes fail if it does not.
 */
public final class Database implements AutoCloseable {
    /** A read or write. A write is run again if its group fails, so it must have no effects outside the database. */
    @FunctionalInterface
    public interface Work<T> {
        T run(Sql sql) throws SQLException;
    }

    private static final class Write<T> {
        private final Work<T> work;
        private final CompletableFuture<T> done = new CompletableFuture<>();
        private final boolean needsIntactFile;
        private @Nullable T result;

        Write(Work<T> work, boolean needsIntactFile) {
            this.needsIntactFile = needsIntactFile;
            this.work = work;
        }

        void run(Sql sql) throws SQLException {
            result = work.run(sql);
        }

        void complete() {
            done.complete(requireNonNull(result));
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Database.class);
    private static final String FILE_LOST = "the file was deleted or replaced; move it back, or restart the bus";

    private final Dialect dialect;
    private final Sql writer;
    private final Sql reader;
    private final Batcher<Write<?>> writes;
    private final AtomicBoolean fileLost = new AtomicBoolean();

    /** The SQLite file, or null for PostgreSQL. */
    private final @Nullable FileIdentity file;

    /**
     * SQLite's write-ahead log. It is null while the writer is disconnected, because SQLite deletes the log when its
     * last connection closes.
     */
    private volatile @Nullable FileIdentity writeAheadLog;

    private boolean writerConnected = true;
    private boolean readerConnected = true;
    private boolean closed;

    /**
     * Opens or creates an SQLite file, and migrates it. Migration n, counted from 1, holds the statements that turn
     * version n - 1 into version n. A database that is newer than the last migration is refused and left unchanged.
     */
    public Database(Path file, List<List<String>> migrations) {
        this(new Dialect.Sqlite(file), migrations);
    }

    Database(Dialect dialect, List<List<String>> migrations) {
        this.dialect = dialect;
        writer = new Sql(dialect);
        reader = new Sql(dialect);
        try {
            migrate(migrations);
            reader.execute("SELECT 1");
            file = dialect instanceof Dialect.Sqlite sqlite ? new FileIdentity(sqlite.file(), true) : null;
            writeAheadLog = findWriteAheadLog();
        } catch (SQLException | IOException e) {
            reader.disconnect();
            writer.disconnect();
            throw new StoreException(dialect, e);
        }
        writes = new Batcher<>("serai-sql", this::commit);
    }

    /** Returns whether other instances can use this database too. */
    public boolean isShared() {
        return dialect.isShared();
    }

    /** Returns whether the last check found the file deleted or replaced. Does not block. */
    public boolean isFileLost() {
        return fileLost.get();
    }

    /**
     * Checks the file and its write-ahead log now, and returns whether both are intact. Once a check has failed, writes
     * fail until this method returns true.
     */
    public boolean checkFiles() {
        FileIdentity log = writeAheadLog;
        return recordFileState(
                file == null || (file.isIntact() && (log == null || log.isIntact() || !log.equals(writeAheadLog))));
    }

    /**
     * Queues a write. The future completes when the write is durable, or fails with a {@link StoreException}. Does not
     * block.
     */
    public <T> CompletableFuture<T> write(Work<T> work) {
        return offer(new Write<>(work, true));
    }

    /**
     * Works like {@link #write}, but also succeeds if the file was deleted. It is for bookkeeping that matters only
     * while the file exists.
     */
    public <T> CompletableFuture<T> writeUnverified(Work<T> work) {
        return offer(new Write<>(work, false));
    }

    private <T> CompletableFuture<T> offer(Write<T> write) {
        if (!writes.offer(write)) {
            write.done.completeExceptionally(new StoreException(dialect, new SQLException("the database is closed")));
        }
        return write.done;
    }

    /** Runs a query, which sees every write that has completed. Blocks. */
    public <T> T read(Work<T> work) {
        synchronized (reader) {
            try {
                if (closed) {
                    throw new SQLException("the database is closed");
                }
                checkBeforeConnecting(readerConnected);
                readerConnected = true;
                return runRead(reader, work);
            } catch (SQLException e) {
                readerConnected = false;
                reader.disconnect();
                throw new StoreException(dialect, e);
            }
        }
    }

    @Override
    public void close() {
        writes.close();
        writeAheadLog = null;
        synchronized (reader) {
            closed = true;
            reader.disconnect();
            writer.disconnect();
        }
    }

    /** Leaves no transaction open, except after an {@link SQLException}, when the caller must disconnect. */
    private <T> T runRead(Sql sql, Work<T> work) throws SQLException {
        if (!dialect.readsInTransaction()) {
            return work.run(sql);
        }
        sql.update(dialect.beginStatement());
        T result;
        try {
            result = work.run(sql);
        } catch (RuntimeException | Error e) {
            sql.update("ROLLBACK");
            throw e;
        }
        sql.update("COMMIT");
        return result;
    }

    private void migrate(List<List<String>> migrations) throws SQLException {
        long storedVersion = runRead(writer, dialect::readVersion);
        if (storedVersion > migrations.size()) {
            throw new SQLException("the database has format " + storedVersion + " and this Serai reads up to "
                    + migrations.size() + "; run the newer Serai that wrote it");
        }
        dialect.beginMigration(writer);
        for (int version = (int) dialect.readVersion(writer); version < migrations.size(); version++) {
            dialect.migrate(writer, migrations.get(version), version + 1);
        }
        writer.execute("COMMIT");
    }

    /**
     * Runs the writes in one transaction. If the transaction fails, each write is retried alone, so that a bad write
     * fails no others. A write that PostgreSQL aborts to end a deadlock with another instance is repeated too.
     */
    private void commit(List<Write<?>> offered) {
        List<Write<?>> group = fileLost.get() ? failVerifiedWrites(offered) : offered;
        if (group.isEmpty()) {
            return;
        }
        boolean begun = false;
        try {
            checkBeforeConnecting(writerConnected);
            writer.update(dialect.beginStatement());
            begun = true;
            if (!writerConnected) {
                writeAheadLog = findWriteAheadLog();
                writerConnected = true;
            }
            for (Write<?> write : group) {
                write.run(writer);
            }
            writer.update("COMMIT");
        } catch (SQLException | IOException | RuntimeException | Error e) {
            writeAheadLog = null;
            writerConnected = false;
            writer.disconnect();
            if (begun && (group.size() > 1 || isDeadlock(e))) {
                group.forEach(write -> commit(List.of(write)));
            } else {
                group.forEach(write -> write.done.completeExceptionally(new StoreException(dialect, e)));
            }
            return;
        }
        boolean intact = file == null || file.isIntact() || recordFileState(false);
        (intact ? group : failVerifiedWrites(group)).forEach(Write::complete);
    }

    private static boolean isDeadlock(Throwable failure) {
        return failure instanceof SQLException sql && "40P01".equals(sql.getSQLState());
    }

    /** Fails the writes that need the file to be intact, and returns the remaining writes. */
    private List<Write<?>> failVerifiedWrites(List<Write<?>> group) {
        StoreException failure = new StoreException(dialect, new SQLException(FILE_LOST));
        group.stream()
                .filter(write -> write.needsIntactFile)
                .forEach(write -> write.done.completeExceptionally(failure));
        return group.stream().filter(write -> !write.needsIntactFile).toList();
    }

    /**
     * Refuses to reconnect if the file is lost, because a new connection would create an empty file or open the
     * replacement.
     */
    private void checkBeforeConnecting(boolean connected) throws SQLException {
        if (!connected && (fileLost.get() || !checkFiles())) {
            throw new SQLException(FILE_LOST);
        }
    }

    /**
     * Returns the write-ahead log, or null if there is none. If the database's path is a symbolic link, SQLite keeps
     * the log beside the link's target.
     */
    private @Nullable FileIdentity findWriteAheadLog() throws IOException {
        if (!(dialect instanceof Dialect.Sqlite sqlite)) {
            return null;
        }
        Path log = Path.of(sqlite.file().toRealPath() + "-wal");
        return Files.exists(log) ? new FileIdentity(log, false) : null;
    }

    /** Records whether the file is intact, logs any change, and returns {@code intact}. */
    private boolean recordFileState(boolean intact) {
        if (fileLost.getAndSet(!intact) == intact) {
            if (intact) {
                LOG.info("{} is back, and takes writes again", dialect);
            } else {
                LOG.error("{} takes no more writes, because {}", dialect, FILE_LOST);
            }
        }
        return intact;
    }
}
