package dev.serai.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Doomed;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.subscriber.Parcel;
import dev.serai.delivery.subscriber.Reply;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.event.StructuredFormat;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pass of a delivery through the deliver route, or of its letter through the dead-letter route. The routes call it
 * from any thread, one after another. An event is settled only on what this has seen, never on a route's silence after
 * a fault.
 */
public final class Attempt implements Doomed {
    /** The deliver route, and the dead-letter route for an attempt that {@link #isLetterOnly}. */
    @FunctionalInterface
    public interface Route {
        /** Must not block, and must see that {@link #finish} is called once. */
        void start(Attempt attempt);
    }

    static final long LETTER_ONLY = 0;

    private static final long REFUSED_NANOS = Duration.ofSeconds(1).toNanos();

    private final Scheduler scheduler;
    private final Delivery delivery;
    private final Lanes lanes;
    private final long ticket;
    private boolean sent;
    private @Nullable Verdict verdict;
    private @Nullable DeadLetter letter;
    private boolean stored;

    Attempt(Scheduler scheduler, Delivery delivery, long ticket) {
        this.scheduler = scheduler;
        this.delivery = delivery;
        this.lanes = delivery.cursor.lanes;
        this.ticket = ticket;
    }

    public boolean isLetterOnly() {
        return ticket == LETTER_ONLY;
    }

    /** Null for a record that is no event. */
    public @Nullable Event event() {
        return delivery.routed.event();
    }

    /** The subscription's name, or null for a letter that concerns none. */
    public @Nullable String subscription() {
        return lanes.subscription == null ? null : lanes.subscription.name();
    }

    /** Calls the subscriber. {@code done} gets a failure only if it is final, and runs on the loop. */
    public void send(Event event, Consumer<@Nullable Failure> done) {
        if (sent || isLetterOnly()) {
            throw new IllegalStateException("an event can reach serai:deliver only once");
        }
        sent = true;
        Parcel parcel = requireNonNull(delivery.routed.parcel).with(event);
        Consumer<Reply> replied = reply -> {
            verdict = lanes.replied(delivery, ticket, reply);
            done.accept(verdict instanceof Verdict.GiveUp giveUp ? giveUp.failure() : null);
        };
        scheduler.loop().run(() -> {
            try {
                scheduler.subscriber(requireNonNull(lanes.subscription)).send(parcel, replied);
            } catch (RuntimeException e) {
                // Without a reply the event's lane would never move again.
                if (verdict == null) {
                    replied.accept(Reply.away(Excerpt.of(e)));
                }
            }
        });
    }

    /** The dead letter, which holds the event as it was read. The fault is its reason unless the subscriber gave one. */
    @Override
    public DeadLetter letter(@Nullable Throwable fault) {
        Routed routed = delivery.routed;
        Partition partition = delivery.cursor.partition;
        letter = new DeadLetter(
                lanes.subscription != null
                        ? lanes.subscription.namespace()
                        : routed.parcel != null ? routed.parcel.event().namespace() : Event.DEFAULT_NAMESPACE,
                subscription(),
                failure(fault),
                partition.source.origin(partition.name, routed.position),
                scheduler.clock().instant(),
                routed.parcel != null
                        ? StructuredFormat.writeExact(routed.parcel.event())
                        : DeadLetter.describe(requireNonNull(routed.unreadable)));
        return letter;
    }

    @Override
    public void markStored() {
        stored = true;
    }

    /** The route has ended, with a fault if a step threw, even one that an error handler then called handled. */
    public void finish(@Nullable Throwable fault) {
        scheduler.loop().run(() -> conclude(fault));
    }

    private void conclude(@Nullable Throwable fault) {
        if (isLetterOnly()) {
            lanes.storeEnded();
        } else if (!sent) {
            lanes.abandoned(ticket);
        }
        boolean doomed = isLetterOnly() || letter != null || verdict instanceof Verdict.GiveUp;
        if (stored && letter != null) {
            lanes.stored(delivery, letter);
        } else if (!doomed && verdict instanceof Verdict.Retry retry) {
            lanes.retry(delivery, retry.delayNanos());
        } else if (!doomed && (verdict instanceof Verdict.Delivered || (fault == null && !sent))) {
            lanes.remove(delivery);
        } else if (!doomed && (fault == null || fault instanceof RejectedExecutionException)) {
            // The route is stopping, or has ended ahead of the subscriber's reply. Neither is the event's fault.
            lanes.retry(delivery, REFUSED_NANOS);
        } else {
            delivery.failure = letter != null ? letter.failure() : failure(fault);
            lanes.notStored(
                    delivery, fault == null ? "the dead-letter route ended before serai:store" : Excerpt.of(fault));
        }
    }

    private Failure failure(@Nullable Throwable fault) {
        if (delivery.failure != null) {
            return delivery.failure;
        }
        if (verdict instanceof Verdict.GiveUp giveUp) {
            return giveUp.failure();
        }
        return Failure.of(
                Failure.Reason.ROUTE_FAILED,
                requireNonNullElse(fault, new IllegalStateException("a step sent it to the dead-letter route")));
    }
}
