package dev.serai.admission;

import dev.serai.concurrent.Nag;
import dev.serai.event.Event;
import dev.serai.event.EventTree;
import dev.serai.event.Excerpt;
import dev.serai.event.Hops;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.WellFormed;
import dev.serai.schema.Fetcher;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges what is published, in the order authorize, validate, resolve metadata. Thread-safe, and never blocks. */
public final class Admission {
    private static final Logger LOG = LoggerFactory.getLogger(Admission.class);

    private final Supplier<Map<String, Namespace>> namespaces;
    private final Limits limits;
    private final Clock clock;
    private final Fetcher fetcher;
    private final GeneratedSchemas generated;
    private final Nag warnings = new Nag();
    private final LongAdder warned = new LongAdder();

    public Admission(
            Supplier<Map<String, Namespace>> namespaces,
            Limits limits,
            Clock clock,
            Fetcher fetcher,
            GeneratedSchemas generated) {
        this.namespaces = namespaces;
        this.limits = limits;
        this.clock = clock;
        this.fetcher = fetcher;
        this.generated = generated;
    }

    /**
     * The events as they are to be stored, or a {@link Refusal} or {@link MalformedEventException} for them all. The result
     * is complete at once unless a schema has to be fetched or stored.
     *
     * @param thread where it goes on after that
     */
    public CompletableFuture<List<Event>> admit(List<Event> events, Caller caller, Executor thread) {
        return new Message(events, caller).judge(thread);
    }

    public boolean declares(String namespace, String type) {
        return namespaces
                .get()
                .getOrDefault(namespace, Namespace.EMPTY)
                .contracts()
                .containsKey(type);
    }

    /** How many events have been admitted in spite of their schema. */
    public LongAdder warned() {
        return warned;
    }

    /** The event in the caller's namespace and at its depth, whatever it claims. */
    public static Event stamp(Event event, Caller caller) {
        Event placed = event.with(
                Event.NAMESPACE, caller.namespace().equals(Event.DEFAULT_NAMESPACE) ? null : caller.namespace());
        return caller.cause() == null ? placed : Hops.after(caller.cause(), placed);
    }

    private final class Message {
        private final List<Event> events;
        private final Caller caller;
        private final Namespace namespace;
        private @Nullable DataSchemas schemas;
        private @Nullable String warning;
        private int tolerated;

        Message(List<Event> events, Caller caller) {
            this.events = events;
            this.caller = caller;
            this.namespace = namespaces.get().getOrDefault(caller.namespace(), Namespace.EMPTY);
        }

        CompletableFuture<List<Event>> judge(Executor thread) {
            List<Event> admitted = new ArrayList<>(events.size());
            tolerated = 0;
            try {
                for (Event event : events) {
                    admitted.add(judge(event));
                }
            } catch (Refusal e) {
                return CompletableFuture.failedFuture(events.size() > 1 ? e.inBatchAt(admitted.size()) : e);
            } catch (MalformedEventException e) {
                return CompletableFuture.failedFuture(events.size() > 1 ? e.inBatchAt(admitted.size()) : e);
            }
            CompletableFuture<?> pending = schemas == null ? null : schemas.pending();
            if (pending != null) {
                return pending.exceptionally(failure -> {
                            throw new Refusal(Refusal.Kind.UNAVAILABLE, "its generated schema cannot be stored");
                        })
                        .thenComposeAsync(done -> judge(thread), thread);
            }
            if (tolerated > 0) {
                warned.add(tolerated);
                if (warnings.isDue()) {
                    LOG.warn("{} Events admitted with such a warning so far: {}", warning, warned.sum());
                }
            }
            return CompletableFuture.completedFuture(admitted);
        }

        private Event judge(Event claimed) {
            if (caller.kind() != Caller.Kind.FEED) {
                WellFormed.check(claimed, limits);
            }
            Event event = stamp(claimed, caller);
            GatewayPolicy gateway = namespace.gateway();
            Contract contract = namespace.contracts().get(event.getType());
            authorize(event, gateway, contract);
            if (Hops.of(event) > Hops.MOST) {
                throw new Refusal(Refusal.Kind.LOOP, Hops.TOO_MANY);
            }
            if (gateway == null && contract == null) {
                return event;
            }
            EventTree tree = new EventTree(event);
            if (contract != null) {
                contract.validate(tree);
            }
            return gateway == null
                    ? event
                    : gateway.resolve(
                            tree, validate(tree, gateway.policiesFor(event).validation()));
        }

        private void authorize(Event event, @Nullable GatewayPolicy gateway, @Nullable Contract contract) {
            if (caller.sources() != null
                    && !caller.sources().matches(event)
                    && !event.source().equals(caller.source())) {
                throw new Refusal(
                        Refusal.Kind.FORBIDDEN,
                        caller + " may not publish events with the source " + Excerpt.quote(event.source()));
            }
            if (contract != null) {
                contract.authorize(caller);
            }
            Authorization policy =
                    gateway == null ? null : gateway.policiesFor(event).authorization();
            String refusal = policy == null ? null : policy.refusal(event, clock.instant());
            if (refusal != null) {
                throw new Refusal(Refusal.Kind.FORBIDDEN, gateway + " " + refusal);
            }
        }

        private Event validate(EventTree tree, @Nullable Validation policy) {
            Event event = tree.event();
            if (policy == null) {
                return event;
            }
            schemas = schemas != null ? schemas : new DataSchemas(caller.namespace(), namespace, fetcher, generated);
            try {
                event = schemas.name(tree, policy);
                schemas.validate(event, tree, policy);
            } catch (Refusal e) {
                if (!policy.warns()) {
                    throw e;
                }
                tolerated++;
                warning = "The event " + Excerpt.quote(event.getId()) + " of type " + Excerpt.quote(event.getType())
                        + " is admitted although " + e.getMessage() + ".";
            }
            return event;
        }
    }
}
