package dev.serai.chaos;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The result of checking a history: each breach of the delivery guarantees with a few examples, and the counts of the permitted
 * outcomes.
 */
final class Findings {
    enum Breach {
        /** An acknowledged event was neither delivered nor dead-lettered. */
        LOST,
        /** An event arrived that was never sent, was altered, was refused, or does not match the subscription. */
        INVENTED,
        /** An event was first delivered after a later event with the same key. */
        OUT_OF_ORDER,
        /** Only part of an atomic batch arrived. */
        PARTIAL_BATCH,
        /** An event reached a subscription in another namespace. */
        WRONG_NAMESPACE,
        /** Explain gave an outcome that contradicts what the subscriber received. */
        FALSE_EXPLANATION
    }

    private final Map<Breach, Integer> counts = new EnumMap<>(Breach.class);
    private final List<String> examples = new ArrayList<>();
    int deliveries;
    int repeats;
    int deadLetters;

    /** The number of acknowledged events that the broker itself discarded. */
    int discarded;

    int explanations;
    int unknownExplanations;

    void add(Breach breach, String example) {
        if (counts.merge(breach, 1, Integer::sum) <= 5) {
            examples.add(breach + ": " + example);
        }
    }

    Map<Breach, Integer> breaches() {
        return counts;
    }

    /** Returns whether events are missing that later deliveries could still supply. */
    boolean hasMissingEvents() {
        return counts.containsKey(Breach.LOST) || counts.containsKey(Breach.PARTIAL_BATCH);
    }

    @Override
    public String toString() {
        return String.format(
                        Locale.ROOT,
                        "%,d deliveries, %,d repeats, %,d dead letters, ",
                        deliveries,
                        repeats,
                        deadLetters)
                + (discarded == 0 ? "" : String.format(Locale.ROOT, "%,d discarded by the broker, ", discarded))
                + (explanations == 0
                        ? ""
                        : String.format(
                                Locale.ROOT,
                                "%,d outcomes explained with %d unknown, ",
                                explanations,
                                unknownExplanations))
                + (counts.isEmpty() ? "no breach" : counts + "\n  " + String.join("\n  ", examples));
    }
}
