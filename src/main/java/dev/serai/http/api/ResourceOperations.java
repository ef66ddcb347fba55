package dev.serai.http.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.ResourceAdmin;
import dev.serai.admin.ResourceReport;
import dev.serai.admin.SubscriptionCommands;
import dev.serai.config.model.ClientSpec;
import dev.serai.config.model.EgressPolicy;
import dev.serai.http.ListenerContext;
import dev.serai.json.SafeText;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The operations that list, get, write and delete resources under {@code /api/resources/v1}. */
record ResourceOperations(ListenerContext bus) {
    static final String PATH = "/api/resources/v1/";
    static final String SUBSCRIPTION = "Subscription";

    List<ApiOperation> all() {
        List<ApiOperation> operations = new ArrayList<>();
        for (String kind : ResourceAdmin.KINDS) {
            if (ResourceAdmin.FILES_ONLY.contains(kind)) {
                operations.addAll(reads(kind, ClientSpec.Role.ADMIN));
            } else {
                operations.addAll(reads(kind, ClientSpec.Role.READ));
                operations.addAll(
                        writes(kind, kind.equals(SUBSCRIPTION) ? ClientSpec.Role.SUBSCRIBE : ClientSpec.Role.ADMIN));
            }
        }
        return operations;
    }

    /** Returns the resource that the path of the call names. */
    ObjectNode named(String kind, ApiCall call) {
        return render(admin(kind, call).get(name(call)));
    }

    private List<ApiOperation> reads(String kind, ClientSpec.Role role) {
        String collection = PATH + ResourceAdmin.plural(kind);
        return List.of(
                new ApiOperation(
                        OperationSpec.of(
                                        "list" + kind + "s",
                                        HttpMethod.GET,
                                        collection,
                                        role,
                                        "Lists the " + kind + " resources")
                                .query(
                                        QueryParameter.text(
                                                "labelSelector", "A label selector, such as team=payments,tier!=test"),
                                        QueryParameter.text(
                                                "search", "Text that the name or the spec must contain, in any case"))
                                .returnsJson(200, "The resources, sorted by name", ApiSchemas.list(kind)),
                        call -> call.reply(200, list(kind, call))),
                new ApiOperation(
                        OperationSpec.of("get" + kind, HttpMethod.GET, collection + "/{name}", role, "Gets one " + kind)
                                .returnsJson(200, "The resource", kind),
                        call -> call.reply(200, get(kind, call))));
    }

    private List<ApiOperation> writes(String kind, ClientSpec.Role role) {
        String collection = PATH + ResourceAdmin.plural(kind);
        String item = collection + "/{name}";
        return List.of(
                new ApiOperation(
                        OperationSpec.of("create" + kind, HttpMethod.POST, collection, role, "Creates one " + kind)
                                .acceptsJson(ApiSchemas.input(kind))
                                .returnsJson(201, "The new resource", kind),
                        call -> call.reply(201, render(admin(kind, call).create(call.body(), egressPolicy(call))))),
                new ApiOperation(
                        OperationSpec.of(
                                        "replace" + kind, HttpMethod.PUT, item, role, "Creates or replaces one " + kind)
                                .acceptsJson(ApiSchemas.input(kind))
                                .returnsJson(200, "The stored resource", kind),
                        call -> call.reply(
                                200, render(admin(kind, call).replace(name(call), call.body(), egressPolicy(call))))),
                new ApiOperation(
                        OperationSpec.of(
                                        "replace" + kind + "s",
                                        HttpMethod.PUT,
                                        collection,
                                        role,
                                        "Creates or replaces each " + kind + " in items, all or none")
                                .acceptsJson(ApiSchemas.inputList(kind))
                                .returnsJson(200, "The stored resources", ApiSchemas.list(kind)),
                        call -> call.reply(200, replaceAll(kind, call))),
                new ApiOperation(
                        OperationSpec.of(
                                        "patch" + kind,
                                        HttpMethod.PATCH,
                                        item,
                                        role,
                                        "Changes one " + kind + " by a JSON merge patch")
                                .accepts("application/merge-patch+json", "MergePatch")
                                .acceptsJson("MergePatch")
                                .returnsJson(200, "The changed resource", kind),
                        call -> call.reply(200, patch(kind, call))),
                new ApiOperation(
                        OperationSpec.of("delete" + kind, HttpMethod.DELETE, item, role, "Deletes one " + kind)
                                .query(QueryParameter.text(
                                        "resourceVersion", "Deletes the resource only if it still has this version"))
                                .returnsJson(200, "The resource is deleted", "Deletion"),
                        call -> call.reply(200, delete(kind, call))));
    }

    /** The text search runs on the rendered resources, so that it cannot find a masked secret. */
    private ObjectNode list(String kind, ApiCall call) {
        String text = requireNonNullElse(call.query("search"), "").toLowerCase(Locale.ROOT);
        ObjectNode list = items(admin(kind, call).list(requireNonNullElse(call.query("labelSelector"), "")).stream()
                .map(this::render)
                .filter(resource -> (resource.at("/metadata/name") + " " + resource.path("spec"))
                        .toLowerCase(Locale.ROOT)
                        .contains(text)));
        addAbandonedBacklogs(kind, call, list);
        return list;
    }

    private ObjectNode get(String kind, ApiCall call) {
        ObjectNode resource = named(kind, call);
        if (resource.get("status") instanceof ObjectNode status) {
            addAbandonedBacklogs(kind, call, status);
        }
        return resource;
    }

    /** A removed subscription has no status of its own, so the other subscriptions of its namespace report its backlog. */
    private void addAbandonedBacklogs(String kind, ApiCall call, ObjectNode json) {
        if (kind.equals(SUBSCRIPTION)) {
            bus.admin()
                    .abandonedBacklogs(call.namespace())
                    .forEach(backlog -> json.withArrayProperty("abandoned")
                            .addObject()
                            .put("name", backlog.name())
                            .put("engine", backlog.engine())
                            .put("records", backlog.records()));
        }
    }

    private ObjectNode replaceAll(String kind, ApiCall call) {
        return items(admin(kind, call).replaceAll(call.body().path("items"), egressPolicy(call)).stream()
                .map(this::render));
    }

    private ObjectNode patch(String kind, ApiCall call) {
        JsonNode patch = call.body();
        return render(admin(kind, call)
                .update(
                        name(call),
                        resource -> mergePatch(ResourceJson.document(resource), patch),
                        egressPolicy(call)));
    }

    /** Applies a JSON merge patch (RFC 7396), and changes {@code target} in doing so. */
    private static JsonNode mergePatch(JsonNode target, JsonNode patch) {
        if (!patch.isObject()) {
            return patch;
        }
        ObjectNode merged = target instanceof ObjectNode object ? object : JsonNodeFactory.instance.objectNode();
        patch.forEachEntry((name, value) -> {
            if (value.isNull()) {
                merged.remove(name);
            } else {
                merged.set(name, mergePatch(merged.path(name), value));
            }
        });
        return merged;
    }

    private ObjectNode delete(String kind, ApiCall call) {
        admin(kind, call).delete(name(call), call.query("resourceVersion"));
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("deleted", name(call));
        return kind.equals(SUBSCRIPTION)
                ? json.set("result", deletePosition(call.namespace() + "/" + name(call)))
                : json;
    }

    /** The resource is already deleted, so a failure here is reported in the result and not as a failed request. */
    private ObjectNode deletePosition(String subscriptionKey) {
        try {
            return ResourceJson.positionChanges(
                    SubscriptionCommands.deletePosition(bus.admin(), subscriptionKey),
                    count -> "Dropped its backlog of " + count + ".");
        } catch (RuntimeException e) {
            return JsonNodeFactory.instance
                    .objectNode()
                    .put(
                            "message",
                            "Its position may remain, because " + SafeText.of(e) + ". Check with serai positions.");
        }
    }

    private ObjectNode render(ResourceReport report) {
        return ResourceJson.of(report);
    }

    private ResourceAdmin admin(String kind, ApiCall call) {
        return new ResourceAdmin(bus.admin(), bus.configuration(), bus.namedStore(), kind, call.namespace());
    }

    private static ObjectNode items(Stream<ObjectNode> resources) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.putArray("items").addAll(resources.toList());
        return json;
    }

    private static String name(ApiCall call) {
        return call.pathParameter("name");
    }

    /** Only an admin may write a resource that names a private address. */
    private static EgressPolicy egressPolicy(ApiCall call) {
        return call.isAdmin() ? EgressPolicy.PRIVATE : EgressPolicy.PUBLIC;
    }
}
