package dev.serai.chaos;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Each way in which a history breaks the promise, with a few examples, and what the promise allows. */
final class Findings {
    enum Breach {
        /** Acknowledged, and neither delivered nor dead-lettered. */
        LOST,
        /** Never sent, altered, refused, or not what the subscription asked for. */
        INVENTED,
        /** First delivered after a later event with its key. */
        OUT_OF_ORDER,
        /** An atomic batch of which only a part has arrived. */
        TORN,
        /** Of another namespace. */
        CROSSED
    }

    private final Map<Breach, Integer> counts = new EnumMap<>(Breach.class);
    private final List<String> examples = new ArrayList<>();
    int deliveries;
    int repeats;
    int letters;

    void add(Breach breach, String example) {
        if (counts.merge(breach, 1, Integer::sum) <= 5) {
            examples.add(breach + ": " + example);
        }
    }

    Map<Breach, Integer> breaches() {
        return counts;
    }

    /** Whether more deliveries could still mend something. */
    boolean awaitsMore() {
        return counts.containsKey(Breach.LOST) || counts.containsKey(Breach.TORN);
    }

    @Override
    public String toString() {
        return String.format(
                        Locale.ROOT, "%,d deliveries, %,d repeats, %,d dead letters, ", deliveries, repeats, letters)
                + (counts.isEmpty() ? "no breach" : counts + "\n  " + String.join("\n  ", examples));
    }
}
