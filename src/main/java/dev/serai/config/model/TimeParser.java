package dev.serai.config.model;

import static java.util.Objects.requireNonNullElse;

import dev.serai.json.SafeText;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.time.zone.ZoneOffsetTransition;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses a point in time as people type it: {@code now}, {@code 10 minutes}, {@code 2 hours ago}, {@code 2027-01-04 04:20},
 * {@code 04:20}, {@code yesterday}, or any of the last three followed by a zone. A text that could mean two instants is refused.
 *
 * @param zone the caller's zone, for a text that names none. If it is null, such a text is refused, because the default zone differs
 *     between machines.
 */
public record TimeParser(Instant now, @Nullable ZoneId zone) {
    private static final Pattern DATE_TIME = Pattern.compile("(?i)(?<date>\\d{4}-\\d\\d-\\d\\d|today|yesterday)?"
            + "(?:(?:^|T| +)(?<time>\\d?\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?))?"
            + "(?:(?: +|(?<=:\\d\\d|\\.\\d{1,9}))(?<zone>[a-z+-][\\w/:+-]*))?");
    private static final String ZONE_EXAMPLES = "such as Europe/Berlin, UTC or +01:00";

    /** Returns a parser for a caller whose zone has this name, or who named none. */
    public static TimeParser of(Instant now, @Nullable String zone) {
        ZoneId id = zone == null ? null : zoneOrNull(zone.strip());
        if (zone != null && id == null) {
            throw new IllegalArgumentException(
                    "zone must be a zone " + ZONE_EXAMPLES + ", not " + SafeText.quote(zone));
        }
        return new TimeParser(now, id);
    }

    /** Throws an {@link IllegalArgumentException} that names the parameter and says what is wrong with the text. */
    public Instant parse(String parameter, String text) {
        String stripped = text.strip();
        try {
            if (stripped.equalsIgnoreCase("now")) {
                return now;
            }
            return isDateOrTime(stripped) ? dateTime(stripped, now, zone) : now.minus(ago(stripped));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    parameter + " must be " + e.getMessage() + ", not " + SafeText.quote(stripped), e);
        }
    }

    /** Returns whether the text is meant as a date or a time of day, and not as a duration. */
    public static boolean isDateOrTime(String text) {
        return text.matches("(?is)(\\d+[-/:]|\\d+\\.\\d+\\.|today|yesterday).*");
    }

    /** Parses a duration that may end in {@code ago}. Fails as {@link ScalarParser} does. */
    public static Duration ago(String text) {
        return ScalarParser.duration(text.replaceFirst("(?i) +ago$", ""));
    }

    /** Fails as {@link ScalarParser} does. {@code now} is null where the result must not depend on the day on which the text is read. */
    static Instant dateTime(String text, @Nullable Instant now, @Nullable ZoneId callerZone) {
        Matcher parts = DATE_TIME.matcher(text);
        String expected = now == null
                ? "a time with its zone, such as 2027-01-02T10:15:00Z"
                : "a time such as 2027-01-04 04:20, or a duration such as 10 minutes";
        if (!parts.matches() || (parts.group("date") == null && parts.group("time") == null)) {
            throw new IllegalArgumentException(expected);
        }
        ZoneId zone = parts.group("zone") == null ? callerZone : zoneOrNull(parts.group("zone"));
        if (zone == null) {
            throw new IllegalArgumentException(
                    now == null
                            ? expected
                            : "a time whose zone is known, because the same clock time is another instant in each zone: end it with a zone "
                                    + ZONE_EXAMPLES + ", or give the parameter zone");
        }
        try {
            String day = requireNonNullElse(parts.group("date"), "today").toLowerCase(Locale.ROOT);
            LocalDate date = now == null || Character.isDigit(day.charAt(0))
                    ? LocalDate.parse(day)
                    : LocalDate.ofInstant(now, zone).minusDays(day.equals("today") ? 0 : 1);
            String time = parts.group("time");
            return time == null
                    ? date.atStartOfDay(zone).toInstant()
                    : onlyInstant(date.atTime(LocalTime.parse(time.replaceFirst("^\\d:", "0$0"))), zone);
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    /** Refuses a clock time that a change of daylight-saving time skips or repeats. */
    private static Instant onlyInstant(LocalDateTime time, ZoneId zone) {
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        if (change == null) {
            return time.atZone(zone).toInstant();
        }
        throw new IllegalArgumentException(
                change.isGap()
                        ? "a time that exists in " + zone + ", where the clocks jump from "
                                + change.getDateTimeBefore().toLocalTime() + " to "
                                + change.getDateTimeAfter().toLocalTime() + " on that day"
                        : "a time that occurs only once in " + zone
                                + ", where the clocks go back on that day: end it with "
                                + change.getOffsetBefore() + " for the first time or " + change.getOffsetAfter()
                                + " for the second");
    }

    private static @Nullable ZoneId zoneOrNull(String name) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(name::equalsIgnoreCase)
                    .findFirst()
                    .orElse(name.toUpperCase(Locale.ROOT)));
        } catch (DateTimeException e) {
            return null;
        }
    }
}
