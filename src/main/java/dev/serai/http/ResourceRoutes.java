package dev.serai.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.catalog.Start;
import dev.serai.operate.Controls;
import dev.serai.operate.Resources;
import dev.serai.resource.ClientSpec;
import dev.serai.resource.Reach;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** {@code /api/resources/v1}, with the commands on a subscription. */
record ResourceRoutes(Served bus) {
    private static final String PATH = "/api/resources/v1/";

    List<Route> all() {
        List<Route> routes = new ArrayList<>();
        for (String kind : Resources.KINDS) {
            boolean filesOnly = Resources.FILES_ONLY.contains(kind);
            ClientSpec.Role reader = filesOnly ? ClientSpec.Role.ADMIN : ClientSpec.Role.READ;
            ClientSpec.Role writer = kind.equals("Subscription") ? ClientSpec.Role.SUBSCRIBE : ClientSpec.Role.ADMIN;
            String all = PATH + Resources.plural(kind);
            String one = all + "/{name}";
            routes.add(new Route(
                    HttpMethod.GET,
                    all,
                    reader,
                    "Lists each " + kind,
                    List.of("labelSelector: such as team=payments,tier!=test", "search: text in the name or the spec"),
                    call -> call.reply(
                            200,
                            items(of(kind, call)
                                    .list(
                                            requireNonNullElse(call.query("labelSelector"), ""),
                                            requireNonNullElse(call.query("search"), ""))))));
            routes.add(new Route(
                    HttpMethod.GET,
                    one,
                    reader,
                    "Gets a " + kind,
                    List.of(),
                    call -> call.reply(200, of(kind, call).get(call.variable()))));
            if (!filesOnly) {
                routes.add(new Route(
                        HttpMethod.POST,
                        all,
                        writer,
                        "Creates a " + kind,
                        List.of(),
                        call -> call.reply(201, of(kind, call).create(call.body(), reach(call)))));
                routes.add(new Route(
                        HttpMethod.PUT,
                        one,
                        writer,
                        "Creates or replaces a " + kind,
                        List.of(),
                        call -> call.reply(200, of(kind, call).replace(call.variable(), call.body(), reach(call)))));
                routes.add(new Route(
                        HttpMethod.PUT,
                        all,
                        writer,
                        "Creates or replaces each " + kind + " in items, all or none",
                        List.of(),
                        call -> call.reply(
                                200, items(of(kind, call).replaceAll(call.body().path("items"), reach(call))))));
                routes.add(new Route(
                        HttpMethod.PATCH,
                        one,
                        writer,
                        "Changes a " + kind + " by a JSON merge patch",
                        List.of(),
                        call -> call.reply(200, of(kind, call).patch(call.variable(), call.body(), reach(call)))));
                routes.add(new Route(
                        HttpMethod.DELETE,
                        one,
                        writer,
                        "Deletes a " + kind,
                        List.of("resourceVersion: only if it still has this one"),
                        call -> {
                            of(kind, call).delete(call.variable(), call.query("resourceVersion"));
                            call.reply(
                                    200, JsonNodeFactory.instance.objectNode().put("deleted", call.variable()));
                        }));
            }
        }
        routes.add(command("pause", "Stops calling its subscriber", List.of(), (controls, call) -> controls.pause()));
        routes.add(command(
                "resume",
                "Goes on after a pause or at the event that halted it, and clears its fault",
                List.of(),
                (controls, call) -> controls.resume()));
        routes.add(command(
                "skip",
                "Passes over the event that halted it, and goes on",
                List.of(),
                (controls, call) -> controls.skip()));
        routes.add(command(
                "rewind",
                "Moves it, back or forward",
                List.of(
                        "since: a time, or a duration back from now",
                        "offset: 0 for the start, -1 for the end, or a record of a log with one partition"),
                (controls, call) -> controls.rewind(start(call))));
        return routes;
    }

    private Route command(String name, String summary, List<String> parameters, BiConsumer<Controls, Call> order) {
        return new Route(
                HttpMethod.POST,
                PATH + "subscriptions/{name}/" + name,
                ClientSpec.Role.SUBSCRIBE,
                summary,
                parameters,
                call -> {
                    order.accept(
                            new Controls(bus.running(), bus.running().subscription(call.namespace, call.variable())),
                            call);
                    call.reply(200, of("Subscription", call).get(call.variable()));
                });
    }

    private static JsonNode items(List<ObjectNode> resources) {
        return JsonNodeFactory.instance
                .objectNode()
                .set("items", JsonNodeFactory.instance.arrayNode().addAll(resources));
    }

    private static Start start(Call call) {
        String since = call.query("since");
        String offset = call.query("offset");
        if (since != null && offset == null) {
            return Start.since(since);
        }
        if (since != null || offset == null || !offset.matches("-1|\\d{1,18}")) {
            throw new IllegalArgumentException("a rewind takes either since, or an offset of -1 or more");
        }
        return new Start.Offset(Long.parseLong(offset));
    }

    private static Reach reach(Call call) {
        return call.admin ? Reach.PRIVATE : Reach.PUBLIC;
    }

    private Resources of(String kind, Call call) {
        return new Resources(bus.running(), bus.configuration(), bus.namedStore(), kind, call.namespace);
    }
}
