package dev.serai.catalog;

import dev.serai.admission.Authorization;
import dev.serai.admission.Condition;
import dev.serai.event.Excerpt;
import dev.serai.event.WellFormed;
import dev.serai.filter.Regex;
import dev.serai.resource.GatewaySpec;
import dev.serai.resource.Scalars;
import dev.serai.resource.Source;
import java.time.Instant;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Checks authorization policies. */
final class Rules {
    private Rules() {}

    static @Nullable Authorization compile(GatewaySpec.@Nullable Authorization spec, String path, Source source) {
        if (spec == null) {
            return null;
        }
        List<Authorization.Rule> forbidding = new ArrayList<>();
        List<Authorization.Rule> authorizing = new ArrayList<>();
        for (int i = 0; i < spec.rules().size(); i++) {
            GatewaySpec.Rule rule = spec.rules().get(i);
            String field = path + ".rules[" + i + "]";
            boolean forbids = rule.effect() == GatewaySpec.Rule.Effect.FORBID;
            source.check(field, () -> condition(rule, forbids, field, source))
                    .ifPresent(condition ->
                            (forbids ? forbidding : authorizing).add(new Authorization.Rule(field, condition)));
        }
        return new Authorization(forbidding, authorizing, spec.decisionStrategy());
    }

    static Predicate<String> pattern(String regex, boolean whole, String field, Source source) {
        return source.check(field, () -> Regex.of(regex, whole)).orElse(text -> false);
    }

    static String attribute(String typed, String field, Source source) {
        String name = typed.strip().toLowerCase(Locale.ROOT);
        if (!WellFormed.isAttributeName(name) || name.equals("data")) {
            source.error(field, "is not an attribute, whose names have only letters and digits");
        }
        return name;
    }

    private static Condition condition(GatewaySpec.Rule rule, boolean forbids, String field, Source source) {
        return switch (rule.type()) {
            case ATTRIBUTE ->
                new Condition.Attribute(
                        attribute(needed(rule.attributeName(), "attributeName"), field + ".attributeName", source),
                        pattern(
                                needed(rule.attributeValue(), "attributeValue"),
                                !forbids,
                                field + ".attributeValue",
                                source));
            case PAYLOAD -> new Condition.Payload(needed(rule.maxSize(), "maxSize"), forbids);
            case TIME_OF_DAY -> timeOfDay(rule);
            case TEMPORARY -> temporary(rule);
        };
    }

    /** A missing end is midnight in the zone of the other. */
    private static Condition timeOfDay(GatewaySpec.Rule rule) {
        Optional<OffsetTime> from = time(rule.from(), "from", Scalars::timeOfDay);
        Optional<OffsetTime> to = time(rule.to(), "to", Scalars::timeOfDay);
        OffsetTime midnight = LocalTime.MIDNIGHT.atOffset(
                needed(from.or(() -> to).orElse(null), "from or to").getOffset());
        return new Condition.TimeOfDay(
                from.orElse(midnight).withOffsetSameInstant(ZoneOffset.UTC).toLocalTime(),
                to.orElse(midnight).withOffsetSameInstant(ZoneOffset.UTC).toLocalTime());
    }

    private static Condition temporary(GatewaySpec.Rule rule) {
        needed(rule.from() != null ? rule.from() : rule.to(), "from or to");
        Instant from = time(rule.from(), "from", Scalars::time).orElse(Instant.MIN);
        Instant to = time(rule.to(), "to", Scalars::time).orElse(Instant.MAX);
        if (!from.isBefore(to)) {
            throw new IllegalArgumentException("would never apply, because from is not before to");
        }
        return new Condition.Temporary(from, to);
    }

    private static <T> Optional<T> time(@Nullable String text, String name, Function<String, T> reader) {
        try {
            return Optional.ofNullable(text).map(String::strip).map(reader);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    name + " must be " + e.getMessage() + ", not " + Excerpt.quote(String.valueOf(text)), e);
        }
    }

    private static <T> T needed(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalArgumentException("a rule of this type needs " + name);
        }
        return value;
    }
}
