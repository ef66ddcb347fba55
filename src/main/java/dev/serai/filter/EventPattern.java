package dev.serai.filter;

import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.event.EventTree;
import dev.serai.event.Excerpt;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import software.amazon.event.ruler.GenericMachine;
import software.amazon.event.ruler.JsonRuleCompiler;

/** An EventBridge pattern over the structured event. */
public final class EventPattern implements Filter {
    /** Patterns in one machine, which finds those that match at a cost that does not grow with their number. */
    static final class Group {
        private final GenericMachine<EventPattern> machine =
                GenericMachine.<EventPattern>builder().build();
        private final boolean readsData;

        Group(Collection<EventPattern> patterns) {
            readsData = patterns.stream().anyMatch(pattern -> pattern.readsData);
            for (EventPattern pattern : patterns) {
                try {
                    machine.addRule(pattern, pattern.json);
                } catch (IOException e) {
                    throw new IllegalStateException("it was checked", e);
                }
            }
        }

        Set<EventPattern> match(EventTree event) {
            return Set.copyOf(machine.rulesForJSONEvent(readsData ? event.structured() : event.attributes()));
        }
    }

    private final String json;
    private final boolean readsData;
    private volatile @Nullable Group alone;

    /** Throws an {@link IllegalArgumentException} that says what is wrong with it. */
    public EventPattern(JsonNode pattern) {
        json = pattern.toString();
        readsData = json.matches("(?s).*\"data(\"|\\.|_base64).*");
        String problem = JsonRuleCompiler.check(json);
        if (problem != null) {
            throw new IllegalArgumentException(
                    "not an EventBridge pattern: " + Excerpt.of(problem.split("\n", 2)[0], 200));
        }
    }

    @Override
    public boolean matches(Trial trial) {
        Set<EventPattern> matched = trial.matchedPatterns();
        if (matched != null) {
            return matched.contains(this);
        }
        Group group = requireNonNullElseGet(alone, () -> new Group(List.of(this)));
        alone = group;
        return !group.match(trial.tree()).isEmpty();
    }

    @Override
    public int cost() {
        return 1;
    }

    @Override
    public String toString() {
        return "the pattern " + Excerpt.of(json, 200);
    }
}
