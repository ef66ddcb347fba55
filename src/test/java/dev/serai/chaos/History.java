package dev.serai.chaos;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Records the responses that the producers got, and the events that each subscription received. It shares no code with the bus.
 * Thread-safe.
 */
final class History {
    /** What a producer knows about the outcome of its request. */
    enum Outcome {
        ACKNOWLEDGED,
        REFUSED,
        UNKNOWN
    }

    /** One atomic request, with consecutive ids under one key. The next request for that key is sent only after this request has ended. */
    static final class Request {
        final int first;
        final int count;
        final String namespace;
        final String key;
        final Instant sentAt = Instant.now();
        Outcome outcome = Outcome.UNKNOWN;
        Instant endedAt;

        /** Whether the broker discarded the request after confirming it. */
        boolean discarded;

        private Request(int first, int count, String namespace, String key) {
            this.first = first;
            this.count = count;
            this.namespace = namespace;
            this.key = key;
        }

        String data(int id) {
            return "{\"of\":\"" + namespace + "/" + key + "\",\"n\":" + id + "}";
        }
    }

    /** A subscription must receive every event of its namespace whose id is a multiple of {@code idMultiple}. With 0 its filter changes, and only explain is checked. */
    record Expectation(String name, String namespace, int idMultiple, boolean rewound) {}

    /** What one subscription received, in the order of arrival: the ids of intact events, and the JSON of altered events. */
    static final class Arrivals {
        final List<Integer> delivered = new ArrayList<>();
        final List<Integer> deadLettered = new ArrayList<>();
        final List<String> altered = new ArrayList<>();
        private final BitSet deliveredIds = new BitSet();
    }

    private final List<Request> requests = new ArrayList<>();
    private final List<Request> requestsByEventId = new ArrayList<>();
    private final Map<Expectation, Arrivals> arrivals = new LinkedHashMap<>();
    private final Map<String, Arrivals> arrivalsBySubscription = new HashMap<>();
    private int acknowledged;
    private int arrived;

    /** The requests of the main namespace that are acknowledged, and that had not arrived at the last look. */
    private final List<Request> awaited = new ArrayList<>();

    History(List<Expectation> expectations) {
        expectations.forEach(expectation -> {
            arrivals.put(expectation, new Arrivals());
            arrivalsBySubscription.put(expectation.name(), arrivals.get(expectation));
        });
    }

    synchronized Request begin(String namespace, String key, int count) {
        Request request = new Request(requestsByEventId.size(), count, namespace, key);
        requests.add(request);
        requestsByEventId.addAll(Collections.nCopies(count, request));
        return request;
    }

    synchronized void end(Request request, Outcome outcome) {
        request.outcome = outcome;
        if (outcome == Outcome.ACKNOWLEDGED && request.namespace.equals(Resources.MAIN_NAMESPACE)) {
            awaited.add(request);
        }
        request.endedAt = Instant.now();
        acknowledged += outcome == Outcome.ACKNOWLEDGED ? request.count : 0;
    }

    /** Records an event that the subscriber has accepted, or that was found in the dead-letter queue. */
    synchronized void arrived(String subscription, JsonNode event, boolean deadLettered) {
        Arrivals received = arrivalsBySubscription.get(subscription);
        int id = event.path("id").asInt(-1);
        arrived++;
        if (id < 0
                || id >= requestsByEventId.size()
                || !requestsByEventId.get(id).data(id).equals(event.path("data").toString())) {
            received.altered.add(event.toString());
        } else {
            (deadLettered ? received.deadLettered : received.delivered).add(id);
            received.deliveredIds.set(id, !deadLettered || received.deliveredIds.get(id));
        }
    }

    synchronized boolean wasDelivered(String subscription, int id) {
        return arrivalsBySubscription.get(subscription).deliveredIds.get(id);
    }

    synchronized boolean wasDeadLettered(String subscription, int id) {
        return arrivalsBySubscription.get(subscription).deadLettered.contains(id);
    }

    synchronized int sent() {
        return requestsByEventId.size();
    }

    synchronized Request requestOf(int id) {
        return requestsByEventId.get(id);
    }

    /** Returns the first id of the oldest request that is in flight, or the next id if none is. */
    synchronized int oldestUnanswered() {
        return requests.stream()
                .filter(request -> request.endedAt == null)
                .mapToInt(request -> request.first)
                .min()
                .orElse(requestsByEventId.size());
    }

    /** Returns the ids, from {@code firstId} on, of the requests that have ended with this outcome. */
    synchronized BitSet idsFrom(int firstId, Outcome outcome) {
        BitSet ids = new BitSet();
        IntStream.range(firstId, requestsByEventId.size())
                .filter(id -> requestsByEventId.get(id).endedAt != null && requestsByEventId.get(id).outcome == outcome)
                .forEach(ids::set);
        return ids;
    }

    synchronized void markDiscarded(BitSet ids) {
        ids.stream().forEach(id -> requestsByEventId.get(id).discarded = true);
    }

    /** Returns about how many acknowledged events the subscription that takes all events has still to get. */
    synchronized int backlog() {
        awaited.removeIf(
                request -> request.discarded || wasDelivered(Resources.ALL, request.first + request.count - 1));
        return awaited.stream().mapToInt(request -> request.count).sum();
    }

    synchronized int acknowledged() {
        return acknowledged;
    }

    synchronized int arrived() {
        return arrived;
    }

    synchronized Findings check() {
        Findings findings = new Findings();
        findings.discarded = (int) requestsByEventId.stream()
                .filter(request -> request.discarded && request.outcome == Outcome.ACKNOWLEDGED)
                .count();
        arrivals.forEach((expectation, received) -> {
            if (expectation.idMultiple() > 0) {
                new Checker(expectation, received, requestsByEventId, findings).check(requests);
            }
        });
        return findings;
    }
}
