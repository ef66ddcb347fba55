package dev.serai.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Public test data, which lies beside the checkout. Tests that need it are skipped, visibly, where it does not. */
public final class Shared {
    private Shared() {}

    public static String read(String file) throws IOException {
        return Files.readString(path(file));
    }

    /** The files below a folder, in the order of their names. */
    public static List<Path> files(String folder) throws IOException {
        try (Stream<Path> all = Files.walk(path(folder))) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    public static Path path(String file) {
        Path path = Path.of("../shared", file);
        assumeTrue(Files.exists(path), path + " is absent");
        return path;
    }
}
