package dev.serai.search;

import dev.serai.event.MalformedEventException;
import dev.serai.filter.FilterException;
import dev.serai.json.SafeText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Tests records against the conditions of one search, and counts those on which a condition fails. Not thread-safe. */
public final class RecordMatcher {
    /**
     * The result for one record.
     *
     * @param unmet describes each condition that does not hold or has failed
     * @param unknown whether the record would match if the conditions that failed held
     */
    public record Result(List<String> unmet, boolean unknown) {
        public boolean matches() {
            return unmet.isEmpty();
        }
    }

    private static final int MAX_SAMPLES = 3;

    private final List<Condition> conditions;
    private final Map<String, ConditionFailures.Sample> samplesByMessage = new LinkedHashMap<>();
    private long failures;

    public RecordMatcher(List<Condition> conditions) {
        this.conditions = conditions;
    }

    public Result test(RecordContent record) {
        List<String> unmet = new ArrayList<>(2);
        boolean ruledOut = false;
        String failure = null;
        for (Condition condition : conditions) {
            try {
                if (!condition.test().test(record)) {
                    unmet.add(condition.description());
                    ruledOut = true;
                }
            } catch (FilterException | MalformedEventException e) {
                failure = SafeText.of(String.valueOf(e.getMessage()), 200);
                unmet.add(condition.description() + " (it failed: " + failure + ")");
            }
        }
        if (failure == null || ruledOut) {
            return new Result(unmet, false);
        }
        failures++;
        if (samplesByMessage.size() < MAX_SAMPLES) {
            samplesByMessage.putIfAbsent(failure, new ConditionFailures.Sample(record.origin(), failure));
        }
        return new Result(unmet, true);
    }

    public ConditionFailures failures() {
        return new ConditionFailures(failures, List.copyOf(samplesByMessage.values()));
    }
}
