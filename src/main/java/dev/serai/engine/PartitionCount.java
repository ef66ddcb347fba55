package dev.serai.engine;

import dev.serai.json.SafeText;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * The number of a {@link PartitionedLog}'s partitions, which is saved beside its first stream when Serai first uses that stream. It
 * never changes: a lower number would leave backlogs unread, and any other number would let a key's new events overtake its old ones.
 */
public final class PartitionCount {
    private static final String KEY = "partitions";

    private PartitionCount() {}

    /** Returns the saved number, or 1 if none is saved. */
    public static int read(StateStore shared) {
        StateStore.Entry entry = shared.get(KEY);
        return entry.version() == 0 ? 1 : parse(entry);
    }

    /** Returns the saved number. If none is saved, it first saves the proposed number, unless another instance is faster. */
    static int saveIfAbsent(StateStore shared, IntSupplier proposed) {
        StateStore.Entry entry = shared.get(KEY);
        while (entry.version() == 0) {
            String value =
                    StateFormat.create().put("count", proposed.getAsInt()).toString();
            shared.write(Map.of(KEY, new StateStore.Entry(value, 0)));
            entry = shared.get(KEY);
        }
        return parse(entry);
    }

    static String describeConflict(String stream, int saved, int wanted) {
        return "the stream " + stream + " has " + saved + (saved == 1 ? " partition" : " partitions")
                + ", which cannot be changed to " + wanted
                + " without leaving events unread or reordering keys. Set partitions: " + saved
                + ". To use another number, declare a new Engine on a new stream, and keep this one with readOnly: true until its backlog is delivered";
    }

    private static int parse(StateStore.Entry entry) {
        int count = StateFormat.parse(KEY, entry).path("count").asInt();
        if (count < 1) {
            throw new UnusableEngineException("the stored state " + SafeText.quote(KEY) + " is damaged");
        }
        return count;
    }
}
