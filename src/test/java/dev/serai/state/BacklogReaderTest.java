package dev.serai.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.local.LocalLog;
import dev.serai.testing.Events;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BacklogReaderTest {
    @TempDir
    Path folder;

    @Test
    void oneCallMakesFewReadsAndLaterCallsFindTheRest() {
        Instant storedAt = Instant.parse("2030-01-01T00:00:00Z");
        try (Log log = new LocalLog(folder, "serai", "main", Clock.fixed(storedAt, ZoneOffset.UTC));
                BacklogReader reader = new BacklogReader("main", log)) {
            log.append(IntStream.range(0, 200)
                            .mapToObj(n -> Events.parse(Events.keyed(n, "k")))
                            .toList())
                    .join();
            Set<BacklogReader.Start> starts = IntStream.range(0, 200)
                    .mapToObj(n -> new BacklogReader.Start("0", Position.of(n)))
                    .collect(Collectors.toSet());

            assertThat(reader.read(starts, log.upperBounds()).join()).hasSizeLessThanOrEqualTo(65);
            assertThat(await().until(
                                    () -> reader.read(starts, log.upperBounds())
                                            .join()
                                            .values(),
                                    found -> found.size() == 200))
                    .containsOnly(new BacklogReader.Backlog(storedAt, null));
        }
    }
}
