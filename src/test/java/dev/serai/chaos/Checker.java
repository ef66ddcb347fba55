package dev.serai.chaos;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Checks the events that one subscription received against the delivery guarantees. */
final class Checker {
    private final History.Expectation expectation;
    private final History.Arrivals arrivals;
    private final List<History.Request> requestsByEventId;
    private final Findings findings;
    private final BitSet delivered = new BitSet();
    private final BitSet deadLettered = new BitSet();

    Checker(
            History.Expectation expectation,
            History.Arrivals arrivals,
            List<History.Request> requestsByEventId,
            Findings findings) {
        this.expectation = expectation;
        this.arrivals = arrivals;
        this.requestsByEventId = requestsByEventId;
        this.findings = findings;
    }

    void check(List<History.Request> requests) {
        arrivals.altered.forEach(
                event -> findings.add(Findings.Breach.INVENTED, expectation.name() + " received " + event));
        arrivals.deadLettered.forEach(id -> {
            checkExpected(id);
            deadLettered.set(id);
        });
        findings.deadLetters += deadLettered.cardinality();
        checkDeliveries();
        requests.stream()
                .filter(request -> request.namespace.equals(expectation.namespace()) && !request.discarded)
                .forEach(this::checkComplete);
    }

    /**
     * Counts deliveries and repeats, and checks key order. Two kinds of event are exempt from the order: those of an unanswered
     * request, which may be stored at any later time, and those that were dead-lettered.
     */
    private void checkDeliveries() {
        Map<String, Integer> highestIdByKey = new HashMap<>();
        for (int id : arrivals.delivered) {
            if (delivered.get(id)) {
                findings.repeats += expectation.rewound() ? 0 : 1;
                continue;
            }
            delivered.set(id);
            findings.deliveries++;
            checkExpected(id);
            History.Request request = requestsByEventId.get(id);
            if (request.outcome == History.Outcome.ACKNOWLEDGED
                    && !deadLettered.get(id)
                    && highestIdByKey.merge(request.key, id, Math::max) > id) {
                breach(Findings.Breach.OUT_OF_ORDER, id, "came after " + highestIdByKey.get(request.key));
            }
        }
    }

    private void checkExpected(int id) {
        History.Request request = requestsByEventId.get(id);
        if (!request.namespace.equals(expectation.namespace())) {
            breach(Findings.Breach.WRONG_NAMESPACE, id, "belongs to the namespace " + request.namespace);
        } else if (request.outcome == History.Outcome.REFUSED || id % expectation.idMultiple() != 0) {
            breach(Findings.Breach.INVENTED, id, "was refused, or does not match the subscription");
        }
    }

    private void checkComplete(History.Request request) {
        int[] expected = IntStream.range(request.first, request.first + request.count)
                .filter(id -> id % expectation.idMultiple() == 0)
                .toArray();
        int[] missing = IntStream.of(expected)
                .filter(id -> !delivered.get(id) && !deadLettered.get(id))
                .toArray();
        if (request.outcome == History.Outcome.ACKNOWLEDGED) {
            IntStream.of(missing).forEach(id -> breach(Findings.Breach.LOST, id, "has not arrived"));
        } else if (missing.length > 0 && missing.length < expected.length) {
            breach(Findings.Breach.PARTIAL_BATCH, missing[0], "is missing from its batch");
        }
    }

    private void breach(Findings.Breach breach, int id, String description) {
        findings.add(
                breach,
                expectation.name() + ": event " + id + " with the key " + requestsByEventId.get(id).key + " "
                        + description);
    }
}
