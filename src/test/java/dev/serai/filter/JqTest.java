package dev.serai.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.event.EventTree;
import dev.serai.testing.Events;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JqTest {
    private static final String EVENT = Events.structured(
            "1",
            "t",
            "'subject':'eu-1','data':{'n':2,'big':12345678901234567890.5,'text':'" + "a".repeat(5000) + "!'}");

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '`',
            value = {
                "${ .data.n + 1 }#3",
                ".data.big#12345678901234567890.5",
                ".metadata.contextAttributes.subject#\"eu-1\"",
                ".subject | capture(\"(?<region>[a-z]+)-\").region#\"eu\"",
                ".subject | gsub(\"[a-z]\"; \"x\")#\"xx-1\"",
                ".data.text | test(\"^(a+)+$\")#false",
                ".data as {$n, big: $b} | [$n] as [$m] | def add($x): $x + $m; add($n)#4",
                "def twice(f): f | f; .data.n | twice(. * 3)#18",
                "[.data.n, 1] | map(select(. > 1)) | length#1"
            })
    void itIsJq(String expression, String result) {
        assertThat(evaluate(expression)).hasToString(result);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "def f: f; f",
                "last(range(1e18))",
                "0 | until(false; . + 1)",
                "[0 | recurse(. + 1)]",
                "\"x\" * 1e9",
                "reduce range(60) as $i (\"x\"; . + .)",
                "reduce range(60) as $i ([]; [., .]) | tojson",
                "try last(range(1e18)) catch 1",
                "[] | .[1e9] = 1",
                "null | setpath([1e9]; 1)",
                "null | getpath([1e9, 0]) = 1",
                "1, 2"
            })
    void whatWouldNotEndOrFitFails(String expression) {
        assertThatThrownBy(() -> evaluate(expression)).isInstanceOf(FilterException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {".data |", "env", "nosuch(1)", "input", "$ENV.PATH", "import \"a\" as a; 1"})
    void whatIsWrongOrReachesBeyondTheEventIsAnErrorAtLoad(String expression) {
        assertThatThrownBy(() -> new Jq(expression))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("not a jq expression");
    }

    private static JsonNode evaluate(String expression) {
        return new Jq(expression).evaluate(new EventTree(Events.parse(EVENT)));
    }
}
