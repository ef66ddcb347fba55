package dev.serai.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Installs the servers that tests run on. One that cannot be installed fails the run. */
public final class Servers {
    public static final Path HOME = Path.of("target/servers").toAbsolutePath();

    private Servers() {}

    /** Resolves {@code src/test/servers/NAME.xml} with Maven, unless that was done since the file last changed. */
    static synchronized String classPath(String name) {
        Path pom = Path.of("src/test/servers", name + ".xml");
        Path resolved = HOME.resolve(name + ".classpath");
        try {
            if (!Files.exists(resolved)
                    || Files.getLastModifiedTime(resolved).compareTo(Files.getLastModifiedTime(pom)) < 0) {
                Files.deleteIfExists(resolved);
                List<String> command = List.of(
                        "mvn",
                        "-B",
                        "-ntp",
                        "-f",
                        pom.toString(),
                        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
                        "-DincludeScope=runtime",
                        "-Dmdep.outputFile=" + resolved);
                new Child(command, Map.of(), HOME.resolve(name + "-install.log")).awaitSuccess();
            }
            return Files.readString(resolved).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A new folder for one server's data. */
    public static Path scratch(Path parent, String name) {
        try {
            return Files.createTempDirectory(Files.createDirectories(parent), name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void delete(Path folder) {
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A name for a topic, stream or queue that no other test uses. */
    public static String uniqueName(String stem) {
        return stem + "-" + UUID.randomUUID().toString().substring(0, 8);
    }
}
