package dev.serai.config.compile;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.serai.config.model.EgressPolicy;
import dev.serai.config.model.MatchSpec;
import dev.serai.config.model.ResourceOrigin;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.event.Digests;
import dev.serai.filter.Filter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a subscription's filter as text that an engine keeps, and compiles such text again. The text is part of the stored format. */
public final class FilterDefinitions {
    /** @param wholeValues whether a regular expression must match an attribute's whole value */
    record Definition(MatchSpec match, boolean wholeValues) {}

    /** A longer definition is kept only as a digest, which tells it from others but cannot be compiled. */
    private static final int MAX_LENGTH = 16_000;

    private static final Pattern READS_THE_CLOCK = Pattern.compile("(?<![\\w.$])now\\b");

    private static final ObjectMapper JSON = JsonMapper.builder()
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private FilterDefinitions() {}

    static String write(MatchSpec match, boolean wholeValues) {
        try {
            String text = JSON.writeValueAsString(new Definition(match, wholeValues));
            return text.length() <= MAX_LENGTH
                    ? text
                    : HexFormat.of().formatHex(Digests.sha256().digest(text.getBytes(UTF_8)));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Returns the filter that a definition describes. It is empty if that filter cannot be rebuilt, or may decide differently each time.
     * {@code current} supplies its own filter if it has the same definition.
     */
    public static Optional<Filter> repeatable(String definition, Subscription current) {
        if (definition.equals(current.filterDefinition())) {
            return Optional.of(current.filter())
                    .filter(same -> !readsTheClock(current.spec().filter()));
        }
        try {
            Definition read = JSON.readValue(definition, Definition.class);
            ResourceOrigin origin = new ResourceOrigin(Path.of("filter"), EgressPolicy.PUBLIC, new ArrayList<>());
            return Optional.of(FilterCompiler.compile(read.match(), read.wholeValues(), origin))
                    .filter(compiled ->
                            !origin.hasErrors() && !readsTheClock(read.match().filter()));
        } catch (JsonProcessingException onlyADigest) {
            return Optional.empty();
        }
    }

    private static boolean readsTheClock(SubscriptionSpec.@Nullable EventFilter filter) {
        return filter != null && READS_THE_CLOCK.matcher(filter.toString()).find();
    }
}
