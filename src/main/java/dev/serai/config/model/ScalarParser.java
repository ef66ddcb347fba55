package dev.serai.config.model;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses single values in the forms that people type. Invalid text causes an {@link IllegalArgumentException} whose message
 * describes a valid value, and is written to follow the words "must be".
 */
public final class ScalarParser {
    private static final Pattern DURATION_PART =
            Pattern.compile("\\G(?:(\\d{1,9}(?:\\.\\d{1,9})?) *|an? +)([a-z]+)(?:,? *(?:and +)?(?=[\\da]))?");
    /** Each key is a regular expression for the names of a unit. Months and years are missing, because their lengths vary. */
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "ms|millis|milliseconds?", ChronoUnit.MILLIS,
            "s|secs?|seconds?", ChronoUnit.SECONDS,
            "m|mins?|minutes?", ChronoUnit.MINUTES,
            "h|hrs?|hours?", ChronoUnit.HOURS,
            "d|days?", ChronoUnit.DAYS,
            "w|weeks?", ChronoUnit.WEEKS);

    private static final DateTimeFormatter TIME_OF_DAY = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[XXX][XX][X]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);
    private static final Duration MAX_DURATION = Duration.ofDays(3650);

    private ScalarParser() {}

    /** Parses an ISO 8601 duration such as {@code PT30S}, or numbers with units such as {@code 30s} or {@code 1 hour 30 minutes}. */
    public static Duration duration(String text) {
        Duration duration;
        try {
            duration = durationWithUnits(text.toLowerCase(Locale.ROOT)).orElseGet(() -> Duration.parse(text));
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("a duration such as PT30S, 30s or 10 minutes", e);
        }
        if (duration.isNegative() || duration.isZero() || duration.compareTo(MAX_DURATION) > 0) {
            throw new IllegalArgumentException("a duration above zero and of at most ten years");
        }
        return duration;
    }

    private static Optional<Duration> durationWithUnits(String text) {
        double nanos = 0;
        int end = 0;
        for (Matcher part = DURATION_PART.matcher(text); part.find(); end = part.end()) {
            Optional<String> unit =
                    UNITS.keySet().stream().filter(part.group(2)::matches).findFirst();
            if (unit.isEmpty()) {
                return Optional.empty();
            }
            nanos += (part.group(1) == null ? 1 : Double.parseDouble(part.group(1)))
                    * requireNonNull(UNITS.get(unit.get())).getDuration().toNanos();
        }
        return end > 0 && end == text.length()
                ? Optional.of(Duration.ofMillis(Math.round(nanos / 1e6)))
                : Optional.empty();
    }

    /** Parses a date, a time and a zone, as {@link TimeParser} does. The date and the zone are required. */
    public static Instant time(String text) {
        return TimeParser.dateTime(text.strip(), null, null);
    }

    /** Parses a time with its offset, such as {@code 09:00+01:00}. A date before the time is ignored. */
    public static OffsetTime timeOfDay(String text) {
        try {
            return OffsetTime.parse(
                    text.toUpperCase(Locale.ROOT)
                            .replaceFirst("^\\d{4}-\\d\\d-\\d\\d[T ]", "")
                            .replaceFirst("^\\d:", "0$0")
                            .replace(" ", "")
                            .replace("UTC", "Z"),
                    TIME_OF_DAY);
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("a time of day with its zone, such as 09:00+01:00", e);
        }
    }

    /** Parses the value of a field of the given type. A numeric field must have a range. */
    public static Object read(Class<?> type, String text, @Nullable Range range) {
        String trimmed = text.strip();
        if (type == String.class) {
            return text;
        } else if (type == EndpointUri.class) {
            return new EndpointUri(trimmed);
        } else if (type == Duration.class) {
            return duration(trimmed);
        } else if (type == boolean.class) {
            return parseBoolean(trimmed);
        } else if (type.isEnum()) {
            return parseEnum(type, trimmed);
        }
        return parseNumber(type, trimmed, requireNonNull(range, "a number's field declares its range"));
    }

    private static boolean parseBoolean(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw new IllegalArgumentException("true or false");
        };
    }

    /** Returns the constants of an enum as they are written in a file. */
    public static List<String> choices(Class<?> type) {
        return Stream.of(type.getEnumConstants())
                .map(constant -> ((Enum<?>) constant).name().toLowerCase(Locale.ROOT))
                .map(name -> name.startsWith("by_")
                        ? name.replace('_', '-')
                        : Pattern.compile("_(.)")
                                .matcher(name)
                                .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT)))
                .toList();
    }

    private static Object parseEnum(Class<?> type, String text) {
        for (Object constant : type.getEnumConstants()) {
            if (((Enum<?>) constant)
                    .name()
                    .replace("_", "")
                    .equalsIgnoreCase(text.replace("-", "").replace("_", ""))) {
                return constant;
            }
        }
        throw new IllegalArgumentException("one of " + String.join(", ", choices(type)));
    }

    private static Object parseNumber(Class<?> type, String text, Range range) {
        boolean integral = type != double.class && type != Double.class;
        String expected = (integral ? "a whole number" : "a number")
                + (range.max() >= Integer.MAX_VALUE
                        ? " of " + range.min() + " or more"
                        : " from " + range.min() + " to " + range.max());
        try {
            BigDecimal number = new BigDecimal(text);
            if (number.compareTo(BigDecimal.valueOf(range.min())) < 0
                    || number.compareTo(BigDecimal.valueOf(range.max())) > 0) {
                throw new IllegalArgumentException(expected);
            }
            if (!integral) {
                return number.doubleValue();
            }
            return type == Long.class ? (Object) number.longValueExact() : (Object) number.intValueExact();
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }
}
