package dev.serai.runtime;

import dev.serai.catalog.Catalog;
import dev.serai.catalog.Engine;
import dev.serai.catalog.Feed;
import java.util.List;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.apache.camel.model.Model;
import org.apache.camel.support.PluginHelper;

/** The copies of {@code routes/} in the jar. Each loads only where the host has not defined its id. */
public final class PackedRoutes {
    private static final String ENGINE_TEMPLATE = "serai-engine";
    private static final List<String> NAMES = List.of("dead-letter", "deliver", "dispatch", "publish", "engine");

    private PackedRoutes() {}

    /** Declares the bootstrap bean, and so adds a bus to a context that has not started. */
    public static Bootstrap loadBootstrap(CamelContext context) throws Exception {
        if (context.getRegistry().findByType(Bootstrap.class).isEmpty()) {
            load(context, "serai");
        }
        return context.getRegistry().mandatoryFindSingleByType(Bootstrap.class);
    }

    static void loadMissing(CamelContext context, String bus, Catalog catalog) throws Exception {
        Model model = context.getCamelContextExtension().getContextPlugin(Model.class);
        for (String name : Stream.concat(
                        NAMES.stream(), catalog.feeds().stream().map(Feed::template))
                .toList()) {
            if (model.getRouteDefinition("serai-" + name) == null
                    && model.getRouteTemplateDefinition("serai-" + name) == null) {
                load(context, name);
            }
        }
        for (Engine engine : catalog.engines()) {
            TemplatedRouteBuilder.builder(context, ENGINE_TEMPLATE)
                    .routeId(ENGINE_TEMPLATE + "-" + engine.name())
                    .parameter("name", engine.name())
                    .add();
        }
        for (Feed feed : catalog.feeds()) {
            TemplatedRouteBuilder.builder(context, "serai-" + feed.template())
                    .routeId("serai-feed-" + feed.key())
                    .parameter("name", feed.key())
                    .parameter("group", feed.group(bus))
                    .add();
        }
    }

    private static void load(CamelContext context, String name) throws Exception {
        PluginHelper.getRoutesLoader(context)
                .loadRoutes(PluginHelper.getResourceLoader(context)
                        .resolveResource("classpath:dev/serai/routes/" + name + ".yaml"));
    }
}
