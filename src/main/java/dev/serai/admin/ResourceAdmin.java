package dev.serai.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.config.compile.Engine;
import dev.serai.config.model.EgressPolicy;
import dev.serai.config.model.Finding;
import dev.serai.config.parse.ResourceFiles;
import dev.serai.config.store.ConfigurationStore;
import dev.serai.config.store.InvalidResourcesException;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.json.SafeText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and changes the resources of one kind in one namespace. A write takes the {@link EgressPolicy} of its caller, which limits the
 * addresses that the resource may name. Blocks.
 */
public final class ResourceAdmin {
    /** A kind can refer to the kinds after it. */
    public static final List<String> KINDS = List.of(
            "Subscription", "Broker", "Gateway", "EventType", "Schema", "Engine", "Feed", "Client", "DeadLetterQueue");

    /** The kinds that the API cannot change, because they affect other namespaces or the bus's own machine. */
    public static final List<String> FILES_ONLY = KINDS.subList(KINDS.indexOf("Engine"), KINDS.size());

    private static final int MAX_REPORTED_FINDINGS = 20;

    private final AdminContext bus;
    private final ConfigurationStore configuration;
    private final boolean namedStore;
    private final String kind;
    private final String namespace;
    private final ResourceReporter reporter;

    /** {@code namedStore} says whether the user has configured a store. Only such a store is known to outlive this instance. */
    public ResourceAdmin(
            AdminContext bus, ConfigurationStore configuration, boolean namedStore, String kind, String namespace) {
        this.bus = bus;
        this.configuration = configuration;
        this.namedStore = namedStore;
        this.kind = kind;
        this.namespace = namespace;
        this.reporter = new ResourceReporter(bus, kind);
    }

    /** Returns the name of a kind in the API's paths. */
    public static String plural(String kind) {
        return kind.toLowerCase(Locale.ROOT) + "s";
    }

    /** Returns the resources whose labels match the selector, sorted by name and followed by any generated schemas or implicit resource. See {@link LabelSelectors}. */
    public List<ResourceReport> list(String labelSelector) {
        Predicate<Map<String, String>> selector = LabelSelectors.parse(labelSelector);
        String idPrefix = ConfigurationStore.id(kind, namespace, "");
        List<ResourceReport> reports = new ArrayList<>(reporter.withStatus(configuration.shown().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(idPrefix))
                .map(Map.Entry::getValue)
                .filter(versioned ->
                        selector.test(versioned.resource().metadata().labels()))
                .toList()));
        if (selector.test(Map.of())) {
            reports.addAll(generatedSchemas());
            implicitResource().ifPresent(reports::add);
        }
        return reports;
    }

    public ResourceReport get(String name) {
        ConfigurationStore.Versioned declared = configuration.shown().get(ConfigurationStore.id(kind, namespace, name));
        if (declared != null) {
            return reporter.withStatus(List.of(declared)).get(0);
        }
        return generatedSchemas().stream()
                .filter(schema -> schema.name().equals(name))
                .<ResourceReport>map(schema -> schema)
                .findFirst()
                .or(() -> implicitResource()
                        .filter(implicit -> implicit.metadata().name().equals(name)))
                .orElseThrow(() -> notFound(name));
    }

    public ResourceReport create(JsonNode document, EgressPolicy egressPolicy) {
        String name = document.at("/metadata/name").asText();
        return write(name, egressPolicy, before -> {
            if (before != null) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.CONFLICT,
                        "there is a " + kind + " " + SafeText.quote(name) + " already");
            }
            return document;
        });
    }

    /** Replaces a resource. A resource that does not exist is created, unless the document names a {@code resourceVersion}. */
    public ResourceReport replace(String name, JsonNode document, EgressPolicy egressPolicy) {
        return write(name, egressPolicy, before -> document);
    }

    /** Does {@link #replace} for each document of an array, as one atomic change for which the configuration is compiled once. */
    public List<ResourceReport> replaceAll(JsonNode documents, EgressPolicy egressPolicy) {
        if (!documents.isArray() || documents.isEmpty()) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.INVALID, "items must be a list of at least one resource");
        }
        Map<String, ConfigurationStore.Change> changes = new LinkedHashMap<>();
        for (JsonNode document : documents) {
            String name = document.at("/metadata/name").asText();
            if (changes.put(name, replacement(name, before -> document)) != null) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.INVALID, SafeText.quote(name) + " is given twice");
            }
        }
        commit(changes, egressPolicy);
        Map<String, ConfigurationStore.Versioned> shown = configuration.shown();
        return reporter.withStatus(changes.keySet().stream()
                .flatMap(name -> Stream.ofNullable(shown.get(ConfigurationStore.id(kind, namespace, name))))
                .toList());
    }

    /** Replaces an existing resource by the document that {@code edit} makes from its present state, as one atomic change. */
    public ResourceReport update(
            String name, Function<ResourceReport.Declared, JsonNode> edit, EgressPolicy egressPolicy) {
        return write(
                name,
                egressPolicy,
                before -> edit.apply(
                        reporter.withoutStatus(Optional.ofNullable(before).orElseThrow(() -> notFound(name)))));
    }

    /** If {@code version} is not null, the resource is deleted only while it still has that version. */
    public void delete(String name, @Nullable String version) {
        ConfigurationStore.Change deletion = before -> {
            checkVersion(Optional.ofNullable(before).orElseThrow(() -> notFound(name)), version);
            return null;
        };
        commit(Map.of(name, deletion), EgressPolicy.PUBLIC);
    }

    /** An implicit resource serves all namespaces, and so shows in each. */
    private Optional<ResourceReport.Declared> implicitResource() {
        return configuration.shown().keySet().stream().anyMatch(id -> id.startsWith(kind + "/"))
                ? Optional.empty()
                : reporter.implicit(namespace);
    }

    private List<ResourceReport.GeneratedSchema> generatedSchemas() {
        if (!kind.equals("Schema")) {
            return List.of();
        }
        return bus.generated().documents(namespace).entrySet().stream()
                .map(entry -> new ResourceReport.GeneratedSchema(namespace, entry.getKey(), entry.getValue()))
                .toList();
    }

    private ResourceReport write(
            String name,
            EgressPolicy egressPolicy,
            Function<ConfigurationStore.@Nullable Versioned, JsonNode> newDocument) {
        commit(Map.of(name, replacement(name, newDocument)), egressPolicy);
        return get(name);
    }

    /** Returns a change that checks the new document, sets the metadata that the API controls, and restores the masked secrets. */
    private ConfigurationStore.Change replacement(
            String name, Function<ConfigurationStore.@Nullable Versioned, JsonNode> newDocument) {
        if (!namedStore && !bus.catalog().engines().stream().allMatch(Engine::isLocal)) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.CONFLICT,
                    "on a broker engine a resource must outlive this instance; name a store with serai.store, or use a file");
        }
        return before -> {
            JsonNode given = newDocument.apply(before);
            if (!(given.deepCopy() instanceof ObjectNode document)
                    || !(document.get("metadata") instanceof ObjectNode metadata)) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.INVALID, "a resource is a JSON object with metadata and spec");
            }
            if (!document.path("kind").asText(kind).equalsIgnoreCase(kind)
                    || !metadata.path("name").asText(name).equals(name)) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.INVALID,
                        "the resource's kind and name must be those of the path");
            }
            if (!metadata.path("namespace").asText(namespace).equals(namespace)) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.FORBIDDEN, "this request is in the namespace " + namespace);
            }
            checkVersion(
                    before,
                    metadata.hasNonNull("resourceVersion")
                            ? metadata.get("resourceVersion").asText()
                            : null);
            metadata.put("name", name).put("namespace", namespace).remove(List.of("generation", "resourceVersion"));
            metadata.put(
                    "creationTimestamp",
                    Optional.ofNullable(before)
                            .map(old -> old.resource().metadata().creationTimestamp())
                            .orElse(bus.clock().instant().toString()));
            document.put("kind", kind).remove("status");
            if (document.has("spec")) {
                document.set(
                        "spec",
                        SecretMasks.unmask(
                                document.get("spec"),
                                before == null
                                        ? NullNode.getInstance()
                                        : before.resource().written()));
            }
            return document;
        };
    }

    /** Stores all changes or none. The keys of {@code changes} are resource names. */
    private void commit(Map<String, ConfigurationStore.Change> changes, EgressPolicy egressPolicy) {
        if (FILES_ONLY.contains(kind)) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.FORBIDDEN, "a " + kind + " comes from files alone");
        }
        Map<String, ConfigurationStore.Change> byId = new LinkedHashMap<>();
        changes.forEach((name, change) -> {
            if (!ResourceFiles.isName(name)) {
                throw new RequestRejectedException(
                        RequestRejectedException.Kind.INVALID,
                        "metadata.name must be 1 to 63 letters, digits, '-', '_' or '.', not " + SafeText.quote(name));
            }
            byId.put(ConfigurationStore.id(kind, namespace, name), change);
        });
        try {
            configuration.write(byId, egressPolicy);
        } catch (InvalidResourcesException e) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.INVALID,
                    e.findings().stream()
                            .filter(Finding::isError)
                            .map(finding -> SafeText.of(
                                    (changes.size() == 1 ? "" : finding.file().getFileName() + ": ")
                                            + (finding.field().isEmpty() ? "" : finding.field() + ": ")
                                            + finding.text(),
                                    500))
                            .limit(MAX_REPORTED_FINDINGS)
                            .collect(Collectors.joining("; ")));
        }
    }

    private static void checkVersion(ConfigurationStore.@Nullable Versioned before, @Nullable String version) {
        if (version != null && (before == null || !before.version().equals(version))) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.CONFLICT,
                    "the resource has changed since that resourceVersion; get it again");
        }
    }

    private RequestRejectedException notFound(String name) {
        return new RequestRejectedException(
                RequestRejectedException.Kind.NOT_FOUND, "there is no " + kind + " " + SafeText.quote(name));
    }
}
