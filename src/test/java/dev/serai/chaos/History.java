package dev.serai.chaos;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the producers were told, and what each subscription got. It knows nothing of Serai. Thread-safe. */
final class History {
    /** What a producer knows of its request. */
    enum Answer {
        ACKNOWLEDGED,
        REFUSED,
        UNKNOWN
    }

    /** One atomic request: consecutive ids under one key. A key's next request leaves only once this has ended. */
    static final class Request {
        final int first;
        final int count;
        final String namespace;
        final String key;
        Answer answer = Answer.UNKNOWN;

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

    /** What a subscription is to get: every event of its namespace whose id is a multiple of {@code every}. */
    record Interest(String name, String namespace, int every, boolean rewound) {}

    /** Each of its lists has ids, in the order of their arrival. */
    static final class Arrivals {
        final List<Integer> delivered = new ArrayList<>();
        final List<Integer> lettered = new ArrayList<>();
        final List<String> altered = new ArrayList<>();
    }

    private final List<Request> requests = new ArrayList<>();
    private final List<Request> byId = new ArrayList<>();
    private final Map<Interest, Arrivals> arrivals = new LinkedHashMap<>();
    private final Map<String, Arrivals> byName = new HashMap<>();
    private int acknowledged;
    private int arrived;

    History(List<Interest> interests) {
        interests.forEach(interest -> {
            arrivals.put(interest, new Arrivals());
            byName.put(interest.name(), arrivals.get(interest));
        });
    }

    synchronized Request begin(String namespace, String key, int count) {
        Request request = new Request(byId.size(), count, namespace, key);
        requests.add(request);
        byId.addAll(Collections.nCopies(count, request));
        return request;
    }

    synchronized void end(Request request, Answer answer) {
        request.answer = answer;
        acknowledged += answer == Answer.ACKNOWLEDGED ? request.count : 0;
    }

    /** The subscriber has accepted it, or it lies in the dead-letter queue. */
    synchronized void arrived(String subscription, JsonNode event, boolean lettered) {
        Arrivals got = byName.get(subscription);
        int id = event.path("id").asInt(-1);
        arrived++;
        if (id < 0
                || id >= byId.size()
                || !byId.get(id).data(id).equals(event.path("data").toString())) {
            got.altered.add(event.toString());
        } else {
            (lettered ? got.lettered : got.delivered).add(id);
        }
    }

    synchronized int acknowledged() {
        return acknowledged;
    }

    synchronized int arrived() {
        return arrived;
    }

    synchronized Findings check() {
        Findings findings = new Findings();
        arrivals.forEach((interest, got) -> new Checker(interest, got, byId, findings).check(requests));
        return findings;
    }
}
