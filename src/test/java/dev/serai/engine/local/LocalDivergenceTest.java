package dev.serai.engine.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Publishers;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The log's last rows are lost while its state stays, as when a damaged file is salvaged, and SQLite gives their numbers to new rows. */
class LocalDivergenceTest {
    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private final String subscription = Yamls.subscription("s", subscriber.url("/s"));

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        subscriber.close();
    }

    @Test
    void eventsThatTakeLostPositionsBeforeTheLogIsReadAgainAreDelivered() throws Exception {
        try (TestBus bus = TestBus.ready(folder, subscription)) {
            Publishers.publishRange(bus.url(), 0, 20);
            subscriber.awaitRange("/s", 0, 20);
        }
        keepRows(10);
        try (TestBus bus = TestBus.ready(folder, "")) {
            Publishers.publishRange(bus.url(), 20, 40);
        }

        try (TestBus bus = TestBus.ready(folder, subscription)) {
            assertAllDeliveredOnce(bus, "local:0:10 ");
        }
    }

    @Test
    void aRunningBusDeliversTheEventsThatTakeLostPositions() throws Exception {
        try (TestBus bus = TestBus.ready(folder, subscription)) {
            Publishers.publishRange(bus.url(), 0, 20);
            subscriber.awaitRange("/s", 0, 20);
            keepRows(0);

            Publishers.publishRange(bus.url(), 20, 40);

            assertAllDeliveredOnce(bus, "local:0:0 ");
        }
    }

    private void assertAllDeliveredOnce(TestBus bus, String lostFrom) {
        await().atMost(Duration.ofSeconds(15))
                .untilAsserted(
                        () -> assertThat(subscriber.ids("/s")).hasSize(40).doesNotHaveDuplicates());
        await().until(() -> bus.status("s").at("/stream/fault/detail").asText().contains(lostFrom));
    }

    private void keepRows(int count) throws SQLException {
        try (Connection log = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("data/engines/local.db"));
                Statement statement = log.createStatement()) {
            statement.execute("DELETE FROM events WHERE number > " + count);
        }
    }
}
