package dev.serai.filter;

import dev.serai.event.Event;
import java.util.List;

/** A condition on an event's attributes. A condition on an absent attribute does not hold. */
public sealed interface Filter {
    boolean matches(Event event);

    /** How {@link Compare} holds an attribute against its value. All are case-sensitive. */
    enum Operator {
        EXACT,
        PREFIX,
        SUFFIX
    }

    /** Values of an attribute, in which a trailing {@code *} makes a plain prefix. Any one of them may match. */
    static Filter patterns(String attribute, List<String> patterns) {
        return new Any(patterns.stream()
                .<Filter>map(pattern -> pattern.endsWith("*")
                        ? new Compare(Operator.PREFIX, attribute, pattern.substring(0, pattern.length() - 1))
                        : new Compare(Operator.EXACT, attribute, pattern))
                .toList());
    }

    record Compare(Operator operator, String attribute, String value) implements Filter {
        @Override
        public boolean matches(Event event) {
            String actual = event.attribute(attribute);
            return actual != null
                    && switch (operator) {
                        case EXACT -> actual.equals(value);
                        case PREFIX -> actual.startsWith(value);
                        case SUFFIX -> actual.endsWith(value);
                    };
        }
    }

    /** With no conditions, it matches every event. */
    record All(List<Filter> conditions) implements Filter {
        @Override
        public boolean matches(Event event) {
            for (Filter condition : conditions) {
                if (!condition.matches(event)) {
                    return false;
                }
            }
            return true;
        }
    }

    record Any(List<Filter> conditions) implements Filter {
        @Override
        public boolean matches(Event event) {
            for (Filter condition : conditions) {
                if (condition.matches(event)) {
                    return true;
                }
            }
            return false;
        }
    }

    record Not(Filter condition) implements Filter {
        @Override
        public boolean matches(Event event) {
            return !condition.matches(event);
        }
    }
}
