package dev.serai.filter;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.event.EventTree;
import dev.serai.event.Excerpt;
import java.util.ArrayList;
import java.util.List;
import net.thisptr.jackson.jq.BuiltinFunctionLoader;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.Version;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.internal.javacc.ExpressionParser;
import org.jspecify.annotations.Nullable;

/** A runtime expression: jq over the structured event, within limits and with nothing else in its reach. Thread-safe. */
public final class Jq {
    /** An expression has failed on an event. */
    public static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failed(String why) {
            super(why, null, false, false);
        }
    }

    static final Version VERSION = Versions.JQ_1_6;

    private static final Scope BUILTINS = builtins();

    private final Expression expression;
    private final boolean readsMetadata;

    /** With or without {@code ${ }} around it. Throws an {@link IllegalArgumentException} that says what is wrong. */
    public Jq(String text) {
        String bare = text.strip().replaceFirst("(?s)^\\$\\{(.*)}$", "$1");
        try {
            expression = new JqMeter(BUILTINS).install(ExpressionParser.compile(bare, VERSION));
        } catch (JsonQueryException e) {
            throw new IllegalArgumentException(
                    "not a jq expression: "
                            + Excerpt.of(requireNonNullElse(e.getCause(), e)).replaceFirst(" *Was expecting.*", ""),
                    e);
        }
        readsMetadata = bare.contains("metadata");
    }

    /** Its one result, or null if it has none. Throws {@link Failed} on an error, several results or a limit. */
    public @Nullable JsonNode evaluate(EventTree event) {
        List<JsonNode> results = new ArrayList<>(1);
        JqMeter.start();
        try {
            ObjectNode input = event.structured();
            if (readsMetadata && !input.has("metadata")) {
                // As Cloud Streams shows an event to its filters.
                input.putObject("metadata").set("contextAttributes", event.attributes());
            }
            expression.apply(Scope.newChildScope(BUILTINS), input, result -> {
                if (results.add(result) && results.size() > 1) {
                    throw new Failed("it has several results; collect them with [ ], or take one with first( )");
                }
            });
        } catch (Failed e) {
            throw e;
        } catch (JsonQueryException | RuntimeException e) {
            throw new Failed(Excerpt.of(e));
        } catch (StackOverflowError e) {
            throw new Failed("it recurses too deep");
        }
        return results.isEmpty() ? null : results.get(0);
    }

    private static Scope builtins() {
        Scope scope = Scope.newEmptyScope();
        BuiltinFunctionLoader.getInstance().listFunctions(VERSION, scope).forEach((name, function) -> {
            if (!name.matches("(env|debug_scope|builtins)/0")) {
                scope.addFunction(name, function);
            }
        });
        JqRegex.replaceIn(scope);
        JqMeter.guardSetPath(scope);
        return scope;
    }
}
