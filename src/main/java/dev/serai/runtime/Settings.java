package dev.serai.runtime;

import dev.serai.event.Excerpt;
import dev.serai.event.Limits;
import dev.serai.http.Address;
import dev.serai.operate.Configuration;
import dev.serai.resource.ResourceFiles;
import dev.serai.resource.Scalars;
import dev.serai.store.Database;
import dev.serai.store.Store;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/**
 * A bus's Camel properties under {@code serai.}, which environment variables such as {@code SERAI_HTTP_PORT} also set.
 *
 * @param config null where the bus has no resource files
 * @param address null where the bus opens no port
 */
public record Settings(
        String name,
        @Nullable Path config,
        Path data,
        @Nullable String store,
        @Nullable Address address,
        Limits limits,
        int subscriptions,
        long publishBytes,
        long deliveryBytes,
        Duration inlineDeadline,
        Duration ledgerRetention,
        Duration runsRetention) {

    /** Throws an {@link IllegalArgumentException} that names a setting which is wrong. */
    public static Settings of(CamelContext context, Map<String, String> overrides) {
        Reader read = new Reader(context, overrides);
        String name = read.text("name").orElse("serai");
        if (!ResourceFiles.isName(name)) {
            throw new IllegalArgumentException(
                    "serai.name must be 1 to 63 letters, digits, '-', '_' or '.', not " + Excerpt.quote(name));
        }
        Limits limits = new Limits(
                (int) read.number("limits.event-bytes", Limits.DEFAULT.eventBytes(), 1, Limits.WIDEST.eventBytes()),
                (int) read.number("limits.batch-events", Limits.DEFAULT.batchEvents(), 1, Limits.WIDEST.batchEvents()),
                (int) read.number("limits.batch-bytes", Limits.DEFAULT.batchBytes(), 1, Limits.WIDEST.batchBytes()),
                (int) read.number("limits.json-depth", Limits.DEFAULT.jsonDepth(), 1, Limits.WIDEST.jsonDepth()));
        if (limits.eventBytes() > limits.batchBytes()) {
            throw new IllegalArgumentException("serai.limits.batch-bytes must be at least serai.limits.event-bytes");
        }
        long leastPublishBytes = 2L * limits.batchBytes() + (1 << 20);
        return new Settings(
                name,
                read.text("config").map(Path::of).orElse(null),
                Path.of(read.text("data").orElse("data")),
                read.store(),
                read.text("http.port").isEmpty()
                        ? null
                        : new Address(
                                read.text("http.host").orElse("127.0.0.1"),
                                (int) read.number("http.port", 0, 0, 65535),
                                read.tls()),
                limits,
                (int) read.number("limits.subscriptions", 10_000, 1, 1_000_000),
                read.number("limits.publish-bytes", leastPublishBytes, leastPublishBytes, Long.MAX_VALUE),
                read.number("limits.delivery-bytes", 64_000_000, 1_000_000, Long.MAX_VALUE),
                Duration.ofSeconds(read.number("limits.inline-seconds", 20, 1, 100)),
                read.duration("ledger.retention"),
                read.duration("runs.retention"));
    }

    public Configuration configuration(CamelContext context) {
        return new Configuration(config, context, subscriptions);
    }

    public Database openStore() {
        return Store.open(store, data, name);
    }

    /** The store's URL may hold a password. */
    @Override
    public String toString() {
        return name;
    }

    private record Reader(CamelContext context, Map<String, String> overrides) {
        Optional<String> text(String setting) {
            return Optional.ofNullable(overrides.get(setting))
                    .or(() -> context.getPropertiesComponent().resolveProperty("serai." + setting))
                    .map(String::strip)
                    .filter(text -> !text.isEmpty());
        }

        @Nullable
        String store() {
            String url = text("store").orElse(null);
            if (url != null && !url.startsWith(Store.POSTGRES) && !url.startsWith(Store.SQLITE)) {
                throw new IllegalArgumentException(
                        "serai.store must be jdbc:postgresql://HOST/DATABASE?user=NAME or jdbc:sqlite:FILE");
            }
            return url;
        }

        Duration duration(String setting) {
            try {
                return Scalars.duration(text(setting).orElse("P7D"));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("serai." + setting + " must be " + e.getMessage(), e);
            }
        }

        Address.@Nullable Tls tls() {
            List<Optional<String>> files = List.of(text("http.tls.certificate"), text("http.tls.key"));
            if (files.stream().allMatch(Optional::isEmpty)) {
                return null;
            }
            if (!files.stream()
                    .allMatch(
                            file -> file.map(Path::of).filter(Files::isReadable).isPresent())) {
                throw new IllegalArgumentException(
                        "serai.http.tls.certificate and serai.http.tls.key must each name a PEM file that can be read");
            }
            return new Address.Tls(
                    Path.of(files.get(0).orElseThrow()), Path.of(files.get(1).orElseThrow()));
        }

        long number(String setting, long fallback, long least, long most) {
            String text = text(setting).orElse(String.valueOf(fallback));
            long number = text.matches("\\d{1,18}") ? Long.parseLong(text) : -1;
            if (number < least || number > most) {
                String range = most == Long.MAX_VALUE ? "of " + least + " or more" : "from " + least + " to " + most;
                throw new IllegalArgumentException(
                        "serai." + setting + " must be a whole number " + range + ", not " + Excerpt.quote(text));
            }
            return number;
        }
    }
}
