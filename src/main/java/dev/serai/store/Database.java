package dev.serai.store;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Batcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** An SQLite file. Writes are grouped into one transaction, and complete only once that is synced. Thread-safe. */
public final class Database implements AutoCloseable {
    /** Work on the database. A write may be run again if its group fails, so it has no other effects. */
    @FunctionalInterface
    public interface Work<T> {
        T run(Sql sql) throws SQLException;
    }

    private static final class Write<T> {
        private final Work<T> work;
        private final CompletableFuture<T> done = new CompletableFuture<>();
        private @Nullable T result;

        Write(Work<T> work) {
            this.work = work;
        }

        void run(Sql sql) throws SQLException {
            result = work.run(sql);
        }

        void complete() {
            done.complete(requireNonNull(result));
        }
    }

    private final Path file;
    private final Sql writer;
    private final Sql reader;
    private final Batcher<Write<?>> writes;

    /**
     * Opens or creates the file. Migration n, counted from 1, holds the statements that make version n of version
     * n - 1. A file of a version beyond the last is refused untouched.
     */
    public Database(Path file, List<List<String>> migrations) {
        this.file = file;
        try {
            Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
            writer = connect(file);
            try {
                migrate(migrations);
                reader = connect(file);
            } catch (SQLException e) {
                writer.close();
                throw e;
            }
        } catch (SQLException | IOException e) {
            throw new StoreException(file, e);
        }
        writes = new Batcher<>("serai-" + file.getFileName(), this::commit);
    }

    public <T> CompletableFuture<T> write(Work<T> work) {
        Write<T> write = new Write<>(work);
        if (!writes.offer(write)) {
            write.done.completeExceptionally(new StoreException(file, new SQLException("the database is closed")));
        }
        return write.done;
    }

    /** Sees every write that has completed. Blocks. */
    public <T> T read(Work<T> work) {
        synchronized (reader) {
            try {
                try {
                    return work.run(reader);
                } catch (SQLException e) {
                    reader.forgetStatements();
                    throw e;
                }
            } catch (SQLException e) {
                throw new StoreException(file, e);
            }
        }
    }

    @Override
    public void close() {
        writes.close();
        synchronized (reader) {
            try {
                reader.close();
                writer.close();
            } catch (SQLException e) {
                throw new StoreException(file, e);
            }
        }
    }

    private static Sql connect(Path file) throws SQLException {
        SQLiteConfig config = new SQLiteConfig();
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.enableFullSync(true);
        config.setBusyTimeout(10_000);
        config.setGetGeneratedKeys(false);
        // As a URI, a path may hold characters that the driver would take for options.
        return new Sql(
                config.createConnection("jdbc:sqlite:" + file.toAbsolutePath().toUri()));
    }

    private void migrate(List<List<String>> migrations) throws SQLException {
        long found = writer.number("PRAGMA user_version");
        if (found > migrations.size()) {
            throw new SQLException("it has format " + found + " and this Serai reads up to " + migrations.size()
                    + "; run the newer Serai that wrote it");
        }
        writer.execute("PRAGMA journal_mode = WAL");
        writer.execute("BEGIN IMMEDIATE");
        for (int version = (int) writer.number("PRAGMA user_version"); version < migrations.size(); version++) {
            for (String statement : migrations.get(version)) {
                writer.execute(statement);
            }
            writer.execute("PRAGMA user_version = " + (version + 1));
        }
        writer.execute("COMMIT");
    }

    private void commit(List<Write<?>> group) {
        try {
            writer.update("BEGIN IMMEDIATE");
            for (Write<?> write : group) {
                write.run(writer);
            }
            writer.update("COMMIT");
        } catch (SQLException | RuntimeException e) {
            rollBack(e);
            if (group.size() == 1) {
                group.get(0).done.completeExceptionally(new StoreException(file, e));
            } else {
                group.forEach(write -> commit(List.of(write)));
            }
            return;
        }
        group.forEach(Write::complete);
    }

    private void rollBack(Exception cause) {
        try {
            writer.forgetStatements();
            writer.execute("ROLLBACK");
        } catch (SQLException e) {
            // After some faults, a full disk among them, SQLite has rolled back already.
            cause.addSuppressed(e);
        }
    }
}
