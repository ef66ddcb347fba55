package dev.serai.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.delivery.SubscriptionCondition;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.StateFormat;
import dev.serai.engine.StateStore;
import dev.serai.state.CursorCheckpoint;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The conditions of the subscriptions on one instance, in the form in which the other instances read them. Subscriptions with equal
 * conditions share an entry, and each is named by a hash of its key, so 10,000 of them take about 110 KB.
 */
final class InstanceReport {
    /** A DynamoDB item holds 400 KB. */
    static final int MAX_BYTES = 300_000;

    static final InstanceReport EMPTY = new InstanceReport(Map.of());

    private static final int HASH_BITS = 48;

    private final Map<String, SubscriptionCondition> byHash;

    private InstanceReport(Map<String, SubscriptionCondition> byHash) {
        this.byHash = byHash;
    }

    /** If not all conditions fit, those that the fewest subscriptions share are left out. */
    static String format(String instance, Map<String, SubscriptionCondition> byKey) {
        Map<SubscriptionCondition, List<String>> hashes = new HashMap<>();
        byKey.forEach((key, condition) ->
                hashes.computeIfAbsent(condition, unused -> new ArrayList<>()).add(hash(key)));
        ObjectNode json = StateFormat.create().put("instance", instance);
        ArrayNode entries = json.putArray("conditions");
        int bytes = size(json);
        for (Map.Entry<SubscriptionCondition, List<String>> group : hashes.entrySet().stream()
                .sorted(Comparator.comparing((Map.Entry<SubscriptionCondition, List<String>> each) ->
                                -each.getValue().size())
                        .thenComparing(each -> each.getKey().state()))
                .toList()) {
            ObjectNode entry = write(entries.objectNode(), group.getKey())
                    .put("subscriptions", String.join(",", group.getValue()));
            int entryBytes = size(entry) + 1;
            if (bytes + entryBytes <= MAX_BYTES) {
                bytes += entryBytes;
                entries.add(entry);
            }
        }
        return json.toString();
    }

    /** Returns an empty report if the entry does not hold the report of this instance. */
    static InstanceReport parse(String instance, StateStore.Entry entry) {
        if (entry.version() == 0) {
            return EMPTY;
        }
        JsonNode json = StateFormat.parse("report", entry);
        if (!json.path("instance").asText().equals(instance)) {
            return EMPTY;
        }
        Map<String, SubscriptionCondition> byHash = new HashMap<>();
        for (JsonNode group : json.path("conditions")) {
            SubscriptionCondition condition = read(group);
            Stream.of(group.path("subscriptions").asText().split(",", -1)).forEach(hash -> byHash.put(hash, condition));
        }
        return new InstanceReport(byHash);
    }

    /** Returns null if the instance does not run the subscription, or has had to leave it out. */
    @Nullable
    SubscriptionCondition of(String key) {
        return byHash.get(hash(key));
    }

    private static ObjectNode write(ObjectNode json, SubscriptionCondition condition) {
        json.put("state", condition.state().label())
                .put("since", condition.since().toString())
                .put("reason", condition.reason());
        SubscriptionCondition.LastError error = condition.lastError();
        return error == null
                ? json
                : json.put("error", error.detail()).put("errorAt", error.time().toString());
    }

    /** A newer instance may have a state that this one does not know. */
    private static SubscriptionCondition read(JsonNode json) {
        return new SubscriptionCondition(
                Stream.of(SubscriptionStatus.State.values())
                        .filter(state -> state.label().equals(json.path("state").asText()))
                        .findAny()
                        .orElse(SubscriptionStatus.State.UNKNOWN),
                Instant.parse(json.path("since").asText()),
                json.path("reason").textValue(),
                json.has("error")
                        ? new SubscriptionCondition.LastError(
                                json.path("error").asText(),
                                Instant.parse(json.path("errorAt").asText()))
                        : null);
    }

    private static String hash(String key) {
        return Long.toString(CursorCheckpoint.hash(key) & ((1L << HASH_BITS) - 1), Character.MAX_RADIX);
    }

    private static int size(JsonNode json) {
        return json.toString().getBytes(UTF_8).length;
    }
}
