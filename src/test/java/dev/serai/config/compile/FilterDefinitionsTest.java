package dev.serai.config.compile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.event.Event;
import dev.serai.filter.Filter;
import dev.serai.testing.Events;
import dev.serai.testing.Yamls;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilterDefinitionsTest {
    private static final Event EUROPEAN =
            Events.parse(Events.structured("1", "order", "'subject':'eu-1','data':{'total':1.50}"));
    private static final Event OTHER =
            Events.parse(Events.structured("2", "refund", "'data':{'total':1.5000000000000000001}"));

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "types: [ord*]",
                "partition: {type: bySubject, id: eu-1}",
                "filter: {type: attributes, attributes: {subject: null}}",
                "filter: {type: expression, expression: '.now == null and .type == \"order\"'}",
                "filters: [{not: {any: [{exact: {type: refund}}, {sql: \"type = 'x'\"}]}}]",
                "filters: [{payload: {total: 1.5}}]",
                "filters: [{pattern: {subject: [{prefix: eu-}]}}]"
            })
    void aFormerFilterIsRebuiltFromItsDefinition(String filter) {
        Filter rebuilt = FilterDefinitions.repeatable(compile(filter).filterDefinition(), compile(""))
                .orElseThrow();

        assertThat(rebuilt.matches(EUROPEAN)).isTrue();
        assertThat(rebuilt.matches(OTHER)).isFalse();
    }

    @Test
    void aFilterThatReadsTheClockOrIsTooLongToKeepIsNotRebuilt() {
        Subscription timed = compile("filter: {type: expression, expression: '.data.expires > now'}");
        Subscription large = compile("filters: [{exact: {subject: " + "x".repeat(20_000) + "}}]");

        assertThat(FilterDefinitions.repeatable(timed.filterDefinition(), timed))
                .isEmpty();
        assertThat(FilterDefinitions.repeatable(large.filterDefinition(), timed))
                .isEmpty();
        assertThat(FilterDefinitions.repeatable(large.filterDefinition(), large))
                .contains(large.filter());
    }

    private Subscription compile(String filter) {
        return Yamls.compile(folder, Yamls.subscription("s", "log:s", filter, ""))
                .subscriptions()
                .get(0);
    }
}
