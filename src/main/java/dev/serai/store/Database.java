package dev.serai.store;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Batcher;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An SQL database. Writes are grouped into one transaction, and complete only once that is synced. Thread-safe. */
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

    private final Dialect dialect;
    private final Sql writer;
    private final Sql reader;
    private final Batcher<Write<?>> writes;
    private boolean closed;

    /**
     * Opens or creates an SQLite file. Migration n, counted from 1, holds the statements that make version n of version
     * n - 1. A database of a version beyond the last is refused untouched.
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
        } catch (SQLException e) {
            writer.disconnect();
            throw new StoreException(dialect, e);
        }
        writes = new Batcher<>("serai-store", this::commit);
    }

    /** Whether other instances can use it too. */
    public boolean isShared() {
        return dialect.isShared();
    }

    public <T> CompletableFuture<T> write(Work<T> work) {
        Write<T> write = new Write<>(work);
        if (!writes.offer(write)) {
            write.done.completeExceptionally(new StoreException(dialect, new SQLException("the database is closed")));
        }
        return write.done;
    }

    /** Sees every write that has completed. Blocks. */
    public <T> T read(Work<T> work) {
        synchronized (reader) {
            try {
                if (closed) {
                    throw new SQLException("the database is closed");
                }
                return work.run(reader);
            } catch (SQLException e) {
                reader.disconnect();
                throw new StoreException(dialect, e);
            }
        }
    }

    @Override
    public void close() {
        writes.close();
        synchronized (reader) {
            closed = true;
            reader.disconnect();
            writer.disconnect();
        }
    }

    private void migrate(List<List<String>> migrations) throws SQLException {
        long found = dialect.format(writer);
        if (found > migrations.size()) {
            throw new SQLException("it has format " + found + " and this Serai reads up to " + migrations.size()
                    + "; run the newer Serai that wrote it");
        }
        dialect.beginMigration(writer);
        for (int version = (int) dialect.format(writer); version < migrations.size(); version++) {
            dialect.migrate(writer, migrations.get(version), version + 1);
        }
        writer.execute("COMMIT");
    }

    private void commit(List<Write<?>> group) {
        boolean begun = false;
        try {
            writer.update(dialect.begin());
            begun = true;
            for (Write<?> write : group) {
                write.run(writer);
            }
            writer.update("COMMIT");
        } catch (SQLException | RuntimeException e) {
            writer.disconnect();
            if (begun && group.size() > 1) {
                group.forEach(write -> commit(List.of(write)));
            } else {
                group.forEach(write -> write.done.completeExceptionally(new StoreException(dialect, e)));
            }
            return;
        }
        group.forEach(Write::complete);
    }
}
