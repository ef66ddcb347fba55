package dev.serai.config.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeParserTest {
    /** In Berlin it is already 00:30 on the next day. */
    private static final Instant NOW = Instant.parse("2027-01-04T23:30:00Z");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            now                             | 2027-01-04T23:30:00Z
            10m                             | 2027-01-04T23:20:00Z
            PT10M                           | 2027-01-04T23:20:00Z
            10 Minutes                      | 2027-01-04T23:20:00Z
            2 hours ago                     | 2027-01-04T21:30:00Z
            an hour ago                     | 2027-01-04T22:30:00Z
            1h30m                           | 2027-01-04T22:00:00Z
            1.5 hours                       | 2027-01-04T22:00:00Z
            1 week, 1 day and 30 min        | 2026-12-27T23:00:00Z
            2027-01-04 04:20                | 2027-01-04T03:20:00Z
            2027-07-04 4:20:05              | 2027-07-04T02:20:05Z
            2027-01-04                      | 2027-01-03T23:00:00Z
            00:10                           | 2027-01-04T23:10:00Z
            yesterday 23:00                 | 2027-01-04T22:00:00Z
            today utc                       | 2027-01-04T00:00:00Z
            2027-01-04t04:20:00.123456789z  | 2027-01-04T04:20:00.123456789Z
            2027-01-04T04:20-0500           | 2027-01-04T09:20:00Z
            2027-01-04 04:20 asia/tokyo     | 2027-01-03T19:20:00Z
            2027-10-31 02:30 +01:00         | 2027-10-31T01:30:00Z
            """)
    void readsTimesAsPeopleTypeThem(String text, Instant expected) {
        assertThat(TimeParser.of(NOW, "Europe/Berlin").parse("since", text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2027-03-28 02:30      | the clocks jump from 02:00 to 03:00
            2027-10-31 02:30      | +02:00 for the first time or +01:00 for the second
            2027-02-30 10:00      | a time such as
            04/01/2027            | a time such as
            04:20 Mars/Olympus    | a time whose zone is known
            10                    | a duration such as
            3 months              | a duration such as
            999999999 weeks       | at most ten years
            """)
    void refusesATextThatIsNotOneInstant(String text, String advice) {
        assertThatThrownBy(() -> TimeParser.of(NOW, "Europe/Berlin").parse("since", text))
                .hasMessageStartingWith("since must be")
                .hasMessageContaining(advice);
    }

    @Test
    void neverAssumesAZone() {
        assertThatThrownBy(() -> TimeParser.of(NOW, null).parse("until", "2027-01-04 04:20"))
                .hasMessageContaining("another instant in each zone");
        assertThatThrownBy(() -> TimeParser.of(NOW, "Berlin")).hasMessageStartingWith("zone must be");
    }

    @Test
    void aTimeInAResourceDoesNotDependOnTheDay() {
        assertThat(ScalarParser.time("2027-01-04 04:20 Europe/Berlin")).isEqualTo("2027-01-04T03:20:00Z");
        assertThatThrownBy(() -> ScalarParser.time("04:20 UTC")).hasMessageStartingWith("a time with its zone");
    }
}
