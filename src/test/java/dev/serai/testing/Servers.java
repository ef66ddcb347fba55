package dev.serai.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Installs the servers that tests run on. A server that cannot be installed fails the test run. */
public final class Servers {
    public static final Path HOME = Path.of("target/servers").toAbsolutePath();

    private Servers() {}

    /** Returns the class path that {@code src/test/servers/NAME.xml} declares. Maven resolves it again only when that file has changed. */
    public static String classPath(String name) {
        return withInstallLock(() -> resolveClassPath(name));
    }

    private static String resolveClassPath(String name) {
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
                new ChildProcess(command, Map.of(), HOME.resolve(name + "-install.log")).awaitSuccess();
            }
            return Files.readString(resolved).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the path of a program. If the program is missing, apt installs the Debian package of the same name. */
    static String program(String name) {
        return program(name, name);
    }

    static String program(String name, String debianPackage) {
        return withInstallLock(() -> findOrInstall(name, debianPackage));
    }

    /**
     * Returns the path of {@code promtool}. If it is missing, Debian's package is unpacked and not installed, because Debian 12 has the program in
     * the package of the Prometheus server, whose installation starts that server on all interfaces.
     */
    static String promtool() {
        Path folder = HOME.resolve("promtool");
        Path unpacked = folder.resolve("usr/bin/promtool");
        String script = """
        mkdir -p "$0" && cd "$0" || exit 1
        get() { apt-get download promtool || apt-get download prometheus; }
        get || { { [ "$(id -u)" = 0 ] && apt-get update || sudo -n apt-get update; } && get; } || { echo "Install promtool, and try again."; exit 1; }
        dpkg-deb --extract ./*.deb . && rm ./*.deb
        """;
        return withInstallLock(() -> findOnPath("promtool")
                .orElseGet(() -> {
                    if (!Files.isExecutable(unpacked)) {
                        new ChildProcess(
                                        List.of("sh", "-c", script, folder.toString()),
                                        Map.of(),
                                        HOME.resolve("promtool-install.log"))
                                .awaitSuccess();
                    }
                    return unpacked;
                })
                .toString());
    }

    private static String findOrInstall(String name, String debianPackage) {
        if (findOnPath(name).isEmpty()) {
            installWithApt(debianPackage);
        }
        return findOnPath(name).orElseThrow().toString();
    }

    /**
     * Returns the path of {@code file} in the newest folder below {@code versions}. If no version has the file, apt installs the
     * Debian package.
     */
    static Path versionedFile(String name, Path versions, String file) {
        Supplier<Optional<Path>> newest =
                () -> Stream.ofNullable(versions.toFile().listFiles())
                        .flatMap(Stream::of)
                        .map(version -> version.toPath().resolve(file))
                        .filter(Files::exists)
                        .max(Comparator.naturalOrder());
        return withInstallLock(() -> {
            if (newest.get().isEmpty()) {
                installWithApt(name);
            }
            return newest.get().orElseThrow();
        });
    }

    /** Runs the work under a file lock, because the tests run in several JVMs and only one may install at a time. */
    private static synchronized <T> T withInstallLock(Supplier<T> work) {
        try (FileChannel lock = FileChannel.open(
                Files.createDirectories(HOME).resolve("install.lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE)) {
            lock.lock();
            return work.get();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void installWithApt(String name) {
        String script = """
                    [ "$(id -u)" = 0 ] || sudo='sudo -n'
                    get() { $sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"; }
                    get install -y "$0" || { get update && get install -y "$0"; } || { echo "Install $0, and try again."; exit 1; }
                    """;
        new ChildProcess(List.of("sh", "-c", script, name), Map.of(), HOME.resolve(name + "-install.log"))
                .awaitSuccess();
    }

    /** Returns the modules that {@code src/test/servers/package.json} declares. npm installs them again only when that file has changed. */
    static Path nodeModules() {
        return withInstallLock(() -> installModules());
    }

    private static Path installModules() {
        Path manifest = Path.of("src/test/servers/package.json");
        Path folder = HOME.resolve("node");
        Path installedManifest = folder.resolve("installed.json");
        try {
            if (!Files.exists(installedManifest) || Files.mismatch(installedManifest, manifest) >= 0) {
                Files.write(Files.createDirectories(folder).resolve("package.json"), Files.readAllBytes(manifest));
                List<String> command = List.of(
                        findOrInstall("npm", "npm"),
                        "install",
                        "--prefix",
                        folder.toString(),
                        "--no-package-lock",
                        "--no-audit",
                        "--no-fund",
                        "--ignore-scripts");
                new ChildProcess(command, Map.of(), HOME.resolve("node-install.log")).awaitSuccess();
                Files.write(installedManifest, Files.readAllBytes(manifest));
            }
            return folder.resolve("node_modules");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Optional<Path> findOnPath(String program) {
        return Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Creates a folder with a unique name below {@code parent}, such as for one server's data. */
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

    /** Returns a name for a topic, stream or queue that no other test uses. */
    public static String uniqueName(String prefix) {
        return prefix + "-" + UUID.randomUUID().toString().substring(0, 8);
    }
}
