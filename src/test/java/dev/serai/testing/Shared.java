package dev.serai.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Public test data, which lies beside the checkout. Tests that need it are skipped, visibly, where it does not. */
public final class Shared {
    private Shared() {}

    public static String read(String file) throws IOException {
        Path path = Path.of("../shared", file);
        assumeTrue(Files.exists(path), path + " is absent");
        return Files.readString(path);
    }
}
