package dev.serai.resource;

import dev.serai.event.Excerpt;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** The fields of a subscription that choose its events. */
public record MatchSpec(
        @Nullable List<String> types,
        SubscriptionSpec.@Nullable PartitionSpec partition,
        SubscriptionSpec.@Nullable EventFilter filter,
        @Default("[]") List<SubscriptionSpec.FilterSpec> filters) {
    /** From YAML or JSON. Throws an {@link IllegalArgumentException} with all that is wrong, also as {@code use} reports it. */
    public static <T> T read(String text, BiFunction<MatchSpec, Source, T> use) {
        List<Finding> findings = new ArrayList<>();
        Source source = new Source(Path.of("filter"), Reach.PUBLIC, findings);
        MatchSpec spec;
        try {
            spec = new Binder(source, Placeholders.NONE)
                    .bind(Yaml.documents(text).findFirst().orElse(null), MatchSpec.class, "spec");
        } catch (YamlEngineException | StackOverflowError e) {
            throw new IllegalArgumentException("the filter is not valid YAML or JSON: " + Excerpt.of(e), e);
        }
        T result = spec == null ? null : use.apply(spec, source);
        if (result == null || source.hasErrors()) {
            throw new IllegalArgumentException(findings.stream()
                    .map(each -> each.field().replaceFirst("^spec\\.?", "") + ": " + each.text())
                    .collect(Collectors.joining("; ")));
        }
        return result;
    }
}
