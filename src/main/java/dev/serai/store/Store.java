package dev.serai.store;

import java.nio.file.Path;
import java.util.List;

/** The database for what belongs to no engine. */
public final class Store {
    private static final List<List<String>> MIGRATIONS = List.of(List.of("""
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
                body BLOB NOT NULL)"""), List.of("""
            CREATE TABLE generated_schemas (
              namespace TEXT NOT NULL, uri TEXT NOT NULL, schema TEXT NOT NULL, PRIMARY KEY (namespace, uri))"""));

    private Store() {}

    public static Database open(Path dataFolder) {
        return new Database(dataFolder.resolve("store.db"), MIGRATIONS);
    }
}
