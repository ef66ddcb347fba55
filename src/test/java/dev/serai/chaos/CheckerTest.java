package dev.serai.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Events;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {
    private final History history = new History(List.of(new History.Expectation("s", "a", 1, false)));

    @Test
    void repeatsDeadLettersAndUnansweredRequestsAreNotBreaches() {
        History.Request unanswered = sent("a", 2, History.Outcome.UNKNOWN);
        sent("a", 2, History.Outcome.UNKNOWN);
        History.Request acknowledged = sent("a", 3, History.Outcome.ACKNOWLEDGED);
        history.arrived("s", event(acknowledged, 4), true);
        deliver(acknowledged, 5, 6, 5, 4);
        deliver(unanswered, 0, 1);

        assertThat(history.check()).hasToString("5 deliveries, 1 repeats, 1 dead letters, no breach");
    }

    @Test
    void eachKindOfBreachIsFound() {
        deliver(sent("a", 3, History.Outcome.ACKNOWLEDGED), 2, 1);
        deliver(sent("a", 2, History.Outcome.UNKNOWN), 3);
        deliver(sent("b", 1, History.Outcome.ACKNOWLEDGED), 5);
        History.Request refused = sent("a", 1, History.Outcome.REFUSED);
        deliver(refused, 6, 99);
        history.arrived("s", Events.tree("{\"id\":\"0\",\"data\":{}}"), false);

        assertThat(history.check().breaches())
                .isEqualTo(Map.of(
                        Findings.Breach.LOST,
                        1,
                        Findings.Breach.OUT_OF_ORDER,
                        1,
                        Findings.Breach.PARTIAL_BATCH,
                        1,
                        Findings.Breach.WRONG_NAMESPACE,
                        1,
                        Findings.Breach.INVENTED,
                        3));
    }

    private History.Request sent(String namespace, int count, History.Outcome outcome) {
        History.Request request = history.begin(namespace, namespace + "-key", count);
        history.end(request, outcome);
        return request;
    }

    private void deliver(History.Request request, int... ids) {
        IntStream.of(ids).forEach(id -> history.arrived("s", event(request, id), false));
    }

    private static JsonNode event(History.Request request, int id) {
        return Events.tree("{\"id\":\"" + id + "\",\"data\":" + request.data(id) + "}");
    }

    @ParameterizedTest
    @CsvSource({
        "delivered, 10, false",
        "filtered-out, 10, false",
        "filtered-out, 11, true",
        "dead-lettered, 10, true",
        "before-start, 10, true",
        "waiting, 11, false"
    })
    void anExplanationThatContradictsTheHistoryIsFalse(String outcome, int id, boolean received) {
        History.Expectation tenth = new History.Expectation("tenth", "default", 10, false);

        assertThat(new ExplainChecker.Answer(tenth, id, outcome, "", received, received, false).isTrue(false))
                .isFalse();
    }
}
