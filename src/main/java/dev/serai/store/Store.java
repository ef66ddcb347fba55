package dev.serai.store;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens the store, which is the database for all state that belongs to no engine, and defines its tables. */
public final class Store {
    public static final String SQLITE = "jdbc:sqlite:";
    public static final String POSTGRES = "jdbc:postgresql:";

    static final List<List<String>> MIGRATIONS = List.of(
            List.of("""
                    CREATE TABLE dead_letters (
                        id TEXT PRIMARY KEY,
                        namespace TEXT NOT NULL,
                        subscription TEXT,
                        reason TEXT NOT NULL,
                        detail TEXT NOT NULL,
                        attempts INTEGER NOT NULL,
                        status INTEGER,
                        excerpt TEXT,
                        origin TEXT NOT NULL,
                        time TEXT NOT NULL,
                        body BLOB NOT NULL)"""),
            List.of(
                    """
                    CREATE TABLE generated_schemas (
                        namespace TEXT NOT NULL,
                        uri TEXT NOT NULL,
                        schema TEXT NOT NULL,
                        PRIMARY KEY (namespace, uri))""",
                    """
                    CREATE TABLE ledger (
                        key BLOB PRIMARY KEY,
                        digest BIGINT NOT NULL,
                        outcome INTEGER NOT NULL,
                        at BIGINT NOT NULL) WITHOUT ROWID""",
                    """
                    CREATE TABLE runs (
                        namespace TEXT NOT NULL,
                        subscription TEXT NOT NULL,
                        slot TEXT NOT NULL,
                        event_id TEXT NOT NULL,
                        source TEXT NOT NULL,
                        type TEXT NOT NULL,
                        origin TEXT NOT NULL,
                        outcome TEXT NOT NULL,
                        detail TEXT,
                        attempts INTEGER NOT NULL,
                        started BIGINT NOT NULL,
                        ended BIGINT NOT NULL,
                        PRIMARY KEY (namespace, subscription, slot))""",
                    """
                    CREATE TABLE resources (
                        id TEXT PRIMARY KEY,
                        document TEXT NOT NULL,
                        reach TEXT NOT NULL,
                        generation BIGINT NOT NULL,
                        version BIGINT NOT NULL)""",
                    "CREATE INDEX dead_letters_by_time ON dead_letters (time, id)",
                    "CREATE INDEX runs_by_event ON runs (event_id)",
                    "CREATE INDEX runs_by_time ON runs (ended)"),
            List.of(
                    "ALTER TABLE dead_letters ADD COLUMN claimed_by TEXT",
                    "CREATE TABLE dead_letter_leases (owner TEXT PRIMARY KEY, expires BIGINT NOT NULL)"),
            List.of("CREATE TABLE store_id (singleton INTEGER PRIMARY KEY, id TEXT NOT NULL)"));

    private Store() {}

    /**
     * Opens the store at the JDBC URL. If the URL is null, opens an SQLite file in the data folder, where each bus name
     * has its own file.
     */
    public static Database open(@Nullable String url, Path dataFolder, String bus) {
        Path file = url != null && url.startsWith(SQLITE)
                ? Path.of(url.substring(SQLITE.length()))
                : dataFolder.resolve(bus.equals("serai") ? "store.db" : "store-" + bus + ".db");
        return new Database(
                url != null && url.startsWith(POSTGRES) ? new Dialect.Postgres(url, bus) : new Dialect.Sqlite(file),
                MIGRATIONS);
    }
}
