package dev.serai.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.PostgresServer;
import dev.serai.testing.Servers;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PostgresDeadlockTest {
    private static final List<List<String>> MIGRATIONS = List.of(
            List.of("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)", "INSERT INTO t VALUES (1, 0), (2, 0)"));

    @Test
    void aWriteThatPostgresAbortsToEndADeadlockIsRepeated() throws IOException {
        Dialect dialect =
                new Dialect.Postgres(PostgresServer.url(PostgresServer.shared().port()), Servers.uniqueName("bus"));
        AtomicInteger locked = new AtomicInteger();
        try (Database one = new Database(dialect, MIGRATIONS);
                Database other = new Database(dialect, MIGRATIONS)) {
            CompletableFuture.allOf(updateBoth(one, 1, 2, locked), updateBoth(other, 2, 1, locked))
                    .join();

            assertThat(one.<Long>read(sql -> sql.number("SELECT sum(n) FROM t")))
                    .isEqualTo(4);
        }
    }

    private static CompletableFuture<?> updateBoth(Database store, int first, int second, AtomicInteger locked) {
        return store.write(sql -> {
            sql.update("UPDATE t SET n = n + 1 WHERE id = ?", first);
            locked.incrementAndGet();
            await().until(() -> locked.get() >= 2);
            return sql.update("UPDATE t SET n = n + 1 WHERE id = ?", second);
        });
    }
}
