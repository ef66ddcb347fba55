package dev.serai.filter;

import dev.serai.event.Event;
import dev.serai.event.EventTree;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One event before any number of filters, which share what has been found out about it. For one thread. */
public final class Trial {
    final Event event;

    /** Whether other subscriptions wait for it, so that an expression gives up early. */
    final boolean hurried;

    private final EventPattern.@Nullable Group patterns;
    private @Nullable EventTree tree;
    private @Nullable Set<EventPattern> matched;

    /** Gives each expression all its time. */
    public Trial(Event event) {
        this(event, false, null);
    }

    Trial(Event event, boolean hurried, EventPattern.@Nullable Group patterns) {
        this.event = event;
        this.hurried = hurried;
        this.patterns = patterns;
    }

    public EventTree tree() {
        tree = tree != null ? tree : new EventTree(event);
        return tree;
    }

    /** Of the index's patterns, those that match; or null outside an index. */
    @Nullable
    Set<EventPattern> matchedPatterns() {
        if (matched == null && patterns != null) {
            matched = patterns.match(tree());
        }
        return matched;
    }
}
