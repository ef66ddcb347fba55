package dev.serai.engine.local;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.engine.Log;
import dev.serai.engine.LogContract;
import java.nio.file.Path;
import java.time.Clock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalLogTest extends LogContract {
    @TempDir
    Path folder;

    @Override
    protected Log open(String bus) {
        return new LocalLog(folder, bus, "main", Clock.systemUTC());
    }

    @Test
    void aSecondUserOfTheFolderIsRefused() {
        assertThatThrownBy(() -> open("bus")).hasMessageContaining("another Serai is using the engine main");
    }
}
