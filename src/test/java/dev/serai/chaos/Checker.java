package dev.serai.chaos;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Holds what one subscription got against the promise. */
final class Checker {
    private final History.Interest interest;
    private final History.Arrivals got;
    private final List<History.Request> byId;
    private final Findings findings;
    private final BitSet delivered = new BitSet();
    private final BitSet lettered = new BitSet();

    Checker(History.Interest interest, History.Arrivals got, List<History.Request> byId, Findings findings) {
        this.interest = interest;
        this.got = got;
        this.byId = byId;
        this.findings = findings;
    }

    void check(List<History.Request> requests) {
        got.altered.forEach(event -> findings.add(Findings.Breach.INVENTED, interest.name() + " got " + event));
        got.lettered.forEach(id -> {
            checkOrigin(id);
            lettered.set(id);
        });
        findings.letters += lettered.cardinality();
        checkDeliveries();
        requests.stream()
                .filter(request -> request.namespace.equals(interest.namespace()))
                .forEach(this::checkWhole);
    }

    /** A request without an answer may be stored at any later time, and a dead letter has left its key's order. */
    private void checkDeliveries() {
        Map<String, Integer> lastOfKey = new HashMap<>();
        for (int id : got.delivered) {
            if (delivered.get(id)) {
                findings.repeats += interest.rewound() ? 0 : 1;
                continue;
            }
            delivered.set(id);
            findings.deliveries++;
            checkOrigin(id);
            History.Request request = byId.get(id);
            if (request.answer == History.Answer.ACKNOWLEDGED
                    && !lettered.get(id)
                    && lastOfKey.merge(request.key, id, Math::max) > id) {
                breach(Findings.Breach.OUT_OF_ORDER, id, "came after " + lastOfKey.get(request.key));
            }
        }
    }

    private void checkOrigin(int id) {
        History.Request request = byId.get(id);
        if (!request.namespace.equals(interest.namespace())) {
            breach(Findings.Breach.CROSSED, id, "is of " + request.namespace);
        } else if (request.answer == History.Answer.REFUSED || id % interest.every() != 0) {
            breach(Findings.Breach.INVENTED, id, "was refused, or is not for it");
        }
    }

    private void checkWhole(History.Request request) {
        int[] wanted = IntStream.range(request.first, request.first + request.count)
                .filter(id -> id % interest.every() == 0)
                .toArray();
        int[] missing = IntStream.of(wanted)
                .filter(id -> !delivered.get(id) && !lettered.get(id))
                .toArray();
        if (request.answer == History.Answer.ACKNOWLEDGED) {
            IntStream.of(missing).forEach(id -> breach(Findings.Breach.LOST, id, "has not arrived"));
        } else if (missing.length > 0 && missing.length < wanted.length) {
            breach(Findings.Breach.TORN, missing[0], "is missing from its batch");
        }
    }

    private void breach(Findings.Breach breach, int id, String how) {
        findings.add(breach, interest.name() + ": event " + id + " with the key " + byId.get(id).key + " " + how);
    }
}
