package dev.serai.admission;

import dev.serai.filter.Filter;
import org.jspecify.annotations.Nullable;

/**
 * Who publishes.
 *
 * @param name of the Client or Feed, and else of the bus
 * @param sources null where any is allowed
 * @param cause the depth of the event that this publication reacts to, if it does
 */
public record Caller(
        Kind kind,
        String namespace,
        String name,
        @Nullable Filter sources,
        @Nullable Integer cause) {
    public enum Kind {
        CLIENT,
        /** Anybody on this machine, for as long as no Client is declared. */
        LOCAL,
        /** Nobody can be answered, so a malformed optional attribute passes. */
        FEED,
        /** A route in the bus's own process, which is trusted with every type. */
        BUS
    }

    public static Caller of(Kind kind, String namespace, String name) {
        return new Caller(kind, namespace, name, null, null);
    }

    public Caller reactingTo(@Nullable Integer depth) {
        return depth == null ? this : new Caller(kind, namespace, name, sources, depth);
    }

    /** The source of the events that it dispatches. */
    public String source() {
        return (kind == Kind.CLIENT ? "/serai/clients/" : "/serai/buses/") + name;
    }

    @Override
    public String toString() {
        return switch (kind) {
            case CLIENT -> "the Client " + name;
            case FEED -> "the Feed " + name;
            case LOCAL, BUS -> "a caller without a token";
        };
    }
}
