package dev.serai.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.event.Event;
import dev.serai.testing.Events;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class FilterIndexTest {
    private static final Arbitrary<String> WORDS =
            Arbitraries.strings().withChars("ab").ofMinLength(1).ofMaxLength(3);

    @Provide
    Arbitrary<List<Filter>> filters() {
        Arbitrary<Filter> compare = Combinators.combine(
                        Arbitraries.of(Filter.Operator.class), Arbitraries.of("type", "subject", "tenant"), WORDS)
                .as(Filter.Compare::new);
        return Arbitraries.<Filter>recursive(
                        () -> compare,
                        inner -> Arbitraries.oneOf(
                                inner,
                                inner.map(Filter.Not::new),
                                inner.list().ofMaxSize(3).map(Filter.All::new),
                                inner.list().ofMaxSize(3).map(Filter.Any::new)),
                        3)
                .list()
                .ofMaxSize(25);
    }

    @Provide
    Arbitrary<Event> events() {
        return Combinators.combine(WORDS, WORDS.injectNull(0.3), WORDS.injectNull(0.3))
                .as((type, subject, tenant) ->
                        event(type).with("subject", subject).with("tenant", tenant));
    }

    @Property(seed = "3", tries = 1000)
    void theIndexAgreesWithPlainEvaluation(@ForAll("filters") List<Filter> filters, @ForAll("events") Event event) {
        List<Integer> numbers = IntStream.range(0, filters.size()).boxed().toList();
        assertThat(new FilterIndex<>(numbers, filters::get).match(event))
                .containsExactlyInAnyOrderElementsOf(numbers.stream()
                        .filter(n -> filters.get(n).matches(event))
                        .toList());
    }

    @Example
    void aTrailingStarIsAPlainPrefix() {
        Filter filter = Filter.patterns("type", List.of("order.*", "ping"));
        assertThat(Stream.of("order.", "order.a.b", "orders", "order", "ping", "pings", "Order.a")
                        .filter(type -> filter.matches(event(type))))
                .containsExactly("order.", "order.a.b", "ping");
        assertThat(Filter.patterns("type", List.of("*")).matches(event("any"))).isTrue();
    }

    @Example
    void aConditionOnAnAbsentAttributeDoesNotHold() {
        Filter suffix = new Filter.Compare(Filter.Operator.SUFFIX, "subject", ".png");
        assertThat(suffix.matches(event("t"))).isFalse();
        assertThat(new Filter.Not(suffix).matches(event("t"))).isTrue();
        assertThat(suffix.matches(event("t").with("subject", "a.png"))).isTrue();
    }

    private static Event event(String type) {
        return Events.parse(Events.structured("1", type, ""));
    }
}
