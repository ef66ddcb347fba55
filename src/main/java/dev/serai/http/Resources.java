package dev.serai.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admission.Contract;
import dev.serai.admission.GatewayPolicy;
import dev.serai.admission.Namespace;
import dev.serai.resource.EventTypeSpec;
import dev.serai.resource.ResourceFiles;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a namespace has declared about admission, for its own callers to read. */
final class Resources {
    static final String PATH = "/api/resources/v1/";

    private final Served bus;

    Resources(Served bus) {
        this.bus = bus;
    }

    /**
     * A list for {@code PLURAL}, one resource for {@code PLURAL/NAME}, and null for what is not there.
     *
     * @param search keeps the resources that have this text anywhere, in any case
     */
    @Nullable
    JsonNode find(String path, String namespace, @Nullable String search) {
        String[] parts = path.substring(PATH.length()).split("/", 2);
        Stream<ObjectNode> all = all(parts[0], namespace);
        if (all == null || parts.length > 1) {
            return all == null
                    ? null
                    : all.filter(resource ->
                                    resource.at("/metadata/name").asText().equals(parts[1]))
                            .findFirst()
                            .orElse(null);
        }
        String wanted = requireNonNullElse(search, "").toLowerCase(Locale.ROOT);
        ObjectNode list = JsonNodeFactory.instance.objectNode();
        all.filter(resource -> (resource.at("/metadata/name") + " " + resource.path("spec"))
                        .toLowerCase(Locale.ROOT)
                        .contains(wanted))
                .forEach(list.putArray("items")::add);
        return list;
    }

    private @Nullable Stream<ObjectNode> all(String plural, String name) {
        Namespace namespace = bus.catalog().namespaces().getOrDefault(name, Namespace.EMPTY);
        return switch (plural) {
            case "gateways" -> Stream.ofNullable(namespace.gateway()).map(this::gateway);
            case "eventtypes" -> namespace.contracts().values().stream().map(Resources::eventType);
            case "schemas" ->
                Stream.concat(
                        namespace.declared().stream()
                                .map(schema -> schema(
                                        schema.metadata().name(),
                                        name,
                                        schema.spec().uri(),
                                        schema.spec().schema())),
                        bus.generated().documents(name).entrySet().stream()
                                .map(schema -> schema(
                                        "generated-"
                                                + UUID.nameUUIDFromBytes(
                                                        schema.getKey().getBytes(UTF_8)),
                                        name,
                                        schema.getKey(),
                                        schema.getValue())));
            default -> null;
        };
    }

    /** Without its spec, whose patterns and headers may hold secrets. */
    private ObjectNode gateway(GatewayPolicy gateway) {
        ObjectNode resource = resource(
                "Gateway", gateway.metadata().name(), gateway.metadata().namespace());
        ObjectNode status = resource.putObject("status");
        bus.health()
                .of(gateway.metadata())
                .ifPresent(last -> status.put("healthStatus", last.healthy() ? "healthy" : "unhealthy")
                        .put("lastHealthCheckAt", last.at().toString()));
        return resource;
    }

    private static ObjectNode eventType(Contract contract) {
        EventTypeSpec declared = contract.spec();
        ObjectNode resource = resource(
                "EventType", contract.metadata().name(), contract.metadata().namespace());
        ObjectNode spec = resource.putObject("spec").put("type", declared.type());
        Optional.ofNullable(declared.description()).ifPresent(text -> spec.put("description", text));
        Optional.ofNullable(declared.emitters()).ifPresent(names -> names.forEach(spec.putArray("emitters")::add));
        Optional.ofNullable(declared.payloadSchema()).ifPresent(schema -> spec.set("payloadSchema", schema));
        return resource;
    }

    private static ObjectNode schema(String name, String namespace, String uri, JsonNode schema) {
        ObjectNode resource = resource("Schema", name, namespace);
        resource.putObject("spec").put("uri", uri).set("schema", schema);
        return resource;
    }

    private static ObjectNode resource(String kind, String name, String namespace) {
        ObjectNode resource = JsonNodeFactory.instance
                .objectNode()
                .put("apiVersion", ResourceFiles.API_VERSION)
                .put("kind", kind);
        resource.putObject("metadata").put("name", name).put("namespace", namespace);
        return resource;
    }
}
