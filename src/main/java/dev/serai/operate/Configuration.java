package dev.serai.operate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.catalog.Catalog;
import dev.serai.catalog.Compilation;
import dev.serai.event.Trees;
import dev.serai.resource.Document;
import dev.serai.resource.Finding;
import dev.serai.resource.Reach;
import dev.serai.resource.Resource;
import dev.serai.store.Database;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The resources of a bus, from its files, its host's code and its store. A change that has an error leaves the last good state running. Thread-safe; blocks. */
public final class Configuration {
    /** A resource as it runs. {@code generation} counts the changes to its spec. */
    public record Versioned(Resource<?> resource, long generation, String version) {}

    /** Gets a resource as it is, or null, and gives its new document, or null to delete it. */
    @FunctionalInterface
    interface Change {
        @Nullable
        ObjectNode of(@Nullable Versioned before);
    }

    private static final Logger LOG = LoggerFactory.getLogger(Configuration.class);

    private final List<Path> paths;
    private final CamelContext context;
    private final int mostSubscriptions;
    private @Nullable StoredResources store;
    private @Nullable Running bus;
    private List<Document> files;
    private Map<String, Document> declared = Map.of();
    private boolean deferring = true;
    private boolean deferred;
    private Map<String, StoredResources.Stored> stored = Map.of();
    private Set<Finding> warned = Set.of();
    private volatile Map<String, Versioned> running = Map.of();
    private volatile @Nullable String trouble;

    public Configuration(@Nullable Path config, CamelContext context, int mostSubscriptions) {
        this.paths = Stream.ofNullable(config).toList();
        this.context = context;
        this.mostSubscriptions = mostSubscriptions;
        this.files = Document.read(paths);
    }

    static String id(String kind, String namespace, String name) {
        return kind + "/" + namespace + "/" + name;
    }

    /** What a bus starts with. Warnings are logged, and errors thrown as an {@link InvalidResourcesException}. */
    public synchronized Catalog load(Database database) {
        store = new StoredResources(database);
        stored = store.all();
        Compilation compilation = compile(files, stored);
        note(compilation);
        deferred = false;
        return requireNonNull(compilation.catalog());
    }

    /** From now on, changes are applied to it. */
    public synchronized void attach(Running started) {
        bus = started;
    }

    /**
     * Sets or removes what the host's code declares under a key. Until {@link #applyDeclared} that is only noted, so that many
     * declarations cost one compilation.
     */
    public synchronized void declare(String key, @Nullable Document document) {
        Map<String, Document> before = declared;
        if (Objects.equals(before.get(key), document)) {
            return;
        }
        declared = deferring && deferred ? before : new TreeMap<>(before);
        declared.compute(key, (same, old) -> document);
        deferred = deferring;
        if (!deferring) {
            Compilation compilation;
            try {
                compilation = checked(files, stored);
            } catch (RuntimeException e) {
                declared = before;
                throw e;
            }
            apply(compilation);
        }
    }

    /** From now on, each declaration is applied as it comes. */
    public synchronized void applyDeclared() {
        if (deferred) {
            apply(checked(files, stored));
        }
        deferring = false;
        deferred = false;
    }

    /** By {@code KIND/NAMESPACE/NAME}. Does not block. */
    public Map<String, Versioned> running() {
        return running;
    }

    /** Whether the files hold an edit that was refused. Does not block. */
    public boolean isStale() {
        return trouble != null;
    }

    public List<Object> fingerprint() {
        return paths.stream()
                .flatMap(path -> Document.fingerprint(path).stream())
                .toList();
    }

    public synchronized void reloadFiles() {
        try {
            List<Document> read = Document.read(paths);
            if (!read.equals(files)) {
                Compilation compilation = checked(read, stored);
                files = read;
                apply(compilation);
                LOG.info("The resource files were reloaded");
            }
            trouble = null;
        } catch (InvalidResourcesException | IllegalArgumentException e) {
            trouble = e.getMessage();
            LOG.error("The last good resources keep running, because {}", trouble);
        }
    }

    /** Follows what other instances have applied. */
    public synchronized void reloadStored() {
        if (requireNonNull(store).differFrom(stored)) {
            stored = store.all();
            try {
                apply(checked(files, stored));
            } catch (InvalidResourcesException | IllegalArgumentException e) {
                LOG.error("What another instance has applied does not fit this one's files: {}", e.getMessage());
            }
        }
    }

    /** Creates, replaces or deletes stored resources, by their ids: all of them or none. */
    synchronized void write(Map<String, Change> changes, Reach reach) {
        reloadStored();
        Map<String, StoredResources.Stored> next = new TreeMap<>(stored);
        changes.forEach((id, change) -> {
            try {
                next.compute(id, (same, old) -> changed(id, change, reach));
            } catch (Rejection e) {
                throw changes.size() == 1 ? e : new Rejection(e.kind(), id + ": " + e.getMessage());
            }
        });
        Compilation compilation = checked(files, next);
        if (!requireNonNull(store).replace(changes.keySet(), stored, next)) {
            throw new Rejection(Rejection.Kind.CONFLICT, "another instance has just changed it; get it again");
        }
        stored = next;
        apply(compilation);
    }

    private StoredResources.@Nullable Stored changed(String id, Change change, Reach reach) {
        Versioned before = running.get(id);
        ObjectNode document = change.of(before);
        if (before != null && !stored.containsKey(id)) {
            throw new Rejection(
                    Rejection.Kind.CONFLICT, "it comes from a file or the host's code, and is changed there");
        }
        if (document == null) {
            return null;
        }
        long generation = before == null
                ? 1
                : before.generation() + (before.resource().written().equals(document.get("spec")) ? 0 : 1);
        return new StoredResources.Stored(
                id,
                Trees.ascii(document),
                reach,
                generation,
                ThreadLocalRandom.current().nextLong(1, 1L << 40));
    }

    private Compilation compile(List<Document> fromFiles, Map<String, StoredResources.Stored> fromStore) {
        Compilation compilation = Compilation.ofDocuments(
                Stream.of(
                                fromFiles.stream(),
                                declared.values().stream(),
                                fromStore.values().stream().map(StoredResources.Stored::document))
                        .flatMap(some -> some)
                        .toList(),
                context,
                Finding.Severity.ERROR,
                mostSubscriptions);
        if (compilation.catalog() == null) {
            throw new InvalidResourcesException(compilation.findings());
        }
        return compilation;
    }

    private Compilation checked(List<Document> fromFiles, Map<String, StoredResources.Stored> fromStore) {
        Compilation compilation = compile(fromFiles, fromStore);
        requireNonNull(bus).check(requireNonNull(compilation.catalog()));
        return compilation;
    }

    private void apply(Compilation compilation) {
        requireNonNull(bus).apply(requireNonNull(compilation.catalog()));
        note(compilation);
    }

    private void note(Compilation compilation) {
        compilation.findings().stream()
                .filter(finding -> !warned.contains(finding))
                .forEach(warning -> LOG.warn("{}", warning));
        warned = Set.copyOf(compilation.findings());
        Map<String, Versioned> next = new TreeMap<>();
        for (Resource<?> resource : requireNonNull(compilation.catalog()).resources()) {
            String id = resource.kind() + "/" + resource.key();
            StoredResources.Stored row = stored.get(id);
            Versioned old = running.get(id);
            long generation = row != null
                    ? row.generation()
                    : old == null
                            ? 1
                            : old.generation() + (old.resource().json().equals(resource.json()) ? 0 : 1);
            next.put(
                    id,
                    new Versioned(
                            resource, generation, row != null ? String.valueOf(row.version()) : "file-" + generation));
        }
        running = next;
    }
}
