package dev.serai.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.TableDeadLetterQueue;
import dev.serai.testing.PostgresServer;
import dev.serai.testing.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PostgresMigrationTest {
    @Test
    void deadLettersOfFormatTwoCanBeClaimedAndAnOldInstanceKeepsStoringThem() throws IOException {
        String url = PostgresServer.url(PostgresServer.shared().port());
        String bus = Servers.uniqueName("bus");
        try (Database old = new Database(new Dialect.Postgres(url, bus), Store.MIGRATIONS.subList(0, 2))) {
            storeAsFormatTwo(old, "a");
            try (Database migrated = Store.open(url, Path.of("unused"), bus);
                    DeadLetterQueue.Scan scan = new TableDeadLetterQueue(migrated).scan(Instant.now())) {
                storeAsFormatTwo(old, "b");

                List<DeadLetterQueue.Claim> claims = scan.next().stream()
                        .map(stored -> new DeadLetterQueue.Claim(stored.id(), null))
                        .toList();

                assertThat(scan.claim(claims)).containsExactlyInAnyOrder("a", "b");
                assertThat(migrated.<Long>read(sql -> sql.number("SELECT max(format) FROM formats")))
                        .isEqualTo(4);
            }
        }
    }

    private static void storeAsFormatTwo(Database store, String id) {
        store.write(sql -> sql.update(
                        "INSERT INTO dead_letters VALUES (?, 'default', 's', 'rejected', 'no', 1, 400, NULL, 'main:0:1', ?, ?)",
                        id,
                        "2001-01-01T00:00:00.000000Z",
                        new byte[] {'{', '}'}))
                .join();
    }
}
