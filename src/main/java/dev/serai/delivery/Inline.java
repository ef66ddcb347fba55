package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Catalog;
import dev.serai.concurrent.Loop;
import dev.serai.engine.AppendException;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.resource.Defaults;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Delivers an event that no log holds, through the same routes, lanes and retries as any other but in no order. Nothing
 * could resume it after a crash, so it succeeds only once every matching subscription has settled it. Thread-safe.
 */
public final class Inline implements Partition.Source {
    private static final String NAME = "inline";
    private static final long LOOK_NANOS = Duration.ofMillis(100).toNanos();

    private final Dispatcher dispatcher;
    private final Scheduler scheduler;
    private final Executor blocking;
    private final Duration deadline;

    /** The dispatch route runs on {@code blocking}. */
    public Inline(
            Limits limits,
            Catalog catalog,
            Reading.Route route,
            Scheduler scheduler,
            Executor blocking,
            Duration deadline) {
        this.dispatcher = new Dispatcher(NAME, Defaults.NONE, Position::toString, limits, catalog, route);
        this.scheduler = scheduler;
        this.blocking = blocking;
        this.deadline = deadline;
    }

    /** Fails with an {@link AppendException}, after which some subscriptions may have the event. */
    public CompletableFuture<Void> deliver(Event event) {
        LogRecord record = new LogRecord(Position.of(0), scheduler.clock().millis(), Binding.HTTP.structured(event));
        long until = scheduler.loop().nanoTime() + deadline.toNanos();
        return CompletableFuture.supplyAsync(
                        () -> {
                            List<Routed> routed = new ArrayList<>();
                            dispatcher.dispatch(event.getId(), record, record.position(), routed);
                            return routed;
                        },
                        blocking)
                .thenComposeAsync(
                        routed -> routed.isEmpty()
                                ? CompletableFuture.completedFuture(null)
                                : new Errand(event.getId(), routed.get(0), until).start(),
                        scheduler.loop());
    }

    @Override
    public boolean isOwned(long now) {
        return true;
    }

    @Override
    public boolean isOrdered() {
        return false;
    }

    @Override
    public Partition.Stretch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
        throw new IllegalStateException("no log holds an inline event, so its cursors never detach");
    }

    @Override
    public String origin(String partition, Position position) {
        return NAME + ":" + partition;
    }

    /** One event's deliveries, as a partition of their own. Its cursors are unknown to the lanes, which so never shed them. */
    private final class Errand {
        private final CompletableFuture<Void> done = new CompletableFuture<>();
        private final Partition partition;
        private final Routed routed;
        private final long until;
        private final Set<Lanes> unsettled = new LinkedHashSet<>();
        private Loop.@Nullable Timer timer;

        Errand(String id, Routed routed, long until) {
            this.partition = new Partition(id, Inline.this, scheduler, routed.position, routed.position);
            this.routed = routed;
            this.until = until;
        }

        CompletableFuture<Void> start() {
            List<Lanes> windows = scheduler.windows();
            routed.matches.forEach(subscription -> unsettled.add(windows.get(subscription.ordinal())));
            if (routed.isMalformed()) {
                unsettled.add(windows.get(windows.size() - 1));
            }
            look();
            if (!done.isDone()) {
                List.copyOf(unsettled)
                        .forEach(lanes ->
                                partition.addCursor(lanes, () -> settled(lanes)).add(routed));
            }
            return done;
        }

        private void settled(Lanes lanes) {
            if (!done.isDone() && unsettled.remove(lanes) && unsettled.isEmpty()) {
                requireNonNull(timer).cancel();
                done.complete(null);
            }
        }

        private void look() {
            Optional<Lanes> held = unsettled.stream().filter(Lanes::isHeld).findFirst();
            if (held.isPresent()) {
                fail("the subscription " + held.get()
                        + " is held, because its subscriber is away or has asked for that");
            } else if (scheduler.loop().nanoTime() - until >= 0) {
                fail("the subscription " + unsettled.iterator().next() + " did not settle it within "
                        + deadline.toSeconds() + " seconds");
            } else {
                timer = scheduler.loop().schedule(LOOK_NANOS, this::look);
            }
        }

        private void fail(String why) {
            done.completeExceptionally(new AppendException(
                    AppendException.Kind.UNKNOWN,
                    "no engine could take it, and it was not delivered inline: " + why,
                    null));
            partition.close();
        }
    }
}
