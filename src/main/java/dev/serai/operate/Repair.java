package dev.serai.operate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.catalog.Audience;
import dev.serai.catalog.Subscription;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.Inline;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.history.Outcome;
import dev.serai.resource.SubscriptionSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends dead letters to their own subscriptions again, through the same routes, or to a handler. A letter is deleted only once its event is
 * delivered, or a new letter for it is stored. For one thread; blocks.
 */
public final class Repair implements Letters.Visitor {
    /**
     * How to go about it.
     *
     * @param to the subscription for letters that name none
     * @param discardUnmatched deletes the letters that were not chosen, or have nowhere to go
     */
    public record Options(Letters.Choice choice, @Nullable Subscription to, boolean dryRun, boolean discardUnmatched) {}

    /** Takes letters in place of their subscriptions, one at a time. */
    @FunctionalInterface
    public interface Mender {
        /** Completes as {@link Inline#repair} does, and so with a failure only once a new letter is stored. */
        CompletableFuture<Optional<Outcome>> mend(DeadLetter letter, Event event);
    }

    private record Sent(
            String id, String lane, int bytes, CompletableFuture<Optional<Outcome>> outcome, Consumer<String> done) {}

    private static final int AT_ONCE = 32;
    private static final int MOST_BYTES = 16 << 20;

    private final Letters letters;
    private final Options options;
    private final @Nullable Mender mender;
    private final Tally tally;
    private final Deque<Sent> sent = new ArrayDeque<>();
    private long bytes;
    private @Nullable String whyHeld;

    /** {@code progress} gets the counts so far, about twice a second. */
    public Repair(Letters letters, Options options, @Nullable Mender mender, Consumer<ObjectNode> progress) {
        this.mender = mender;
        this.letters = letters;
        this.options = options;
        this.tally = new Tally(
                progress, "scanned", "matched", "repaired", "failed", "held", "filtered", "unmatched", "discarded");
    }

    public ObjectNode run() {
        return tally.end(letters.pass(this)).put("whyHeld", whyHeld);
    }

    @Override
    public boolean visit(Letter letter, Consumer<String> done) {
        tally.add("scanned");
        String named = letter.letter().subscription();
        Subscription subscription =
                named == null ? options.to() : letters.bus().catalog().subscription(letters.namespace() + "/" + named);
        Event event = letter.deliverable();
        if ((subscription == null && mender == null)
                || event == null
                || !options.choice().takes(letter)) {
            tally.add("unmatched");
            if (options.discardUnmatched() && !options.dryRun()) {
                done.accept(letter.id());
                tally.add("discarded");
            }
            return true;
        }
        tally.add("matched");
        if (options.dryRun()) {
            return true;
        }
        if (mender != null) {
            finish();
            sent.add(new Sent(letter.id(), "", 0, mender.mend(letter.letter(), event), done));
        } else {
            send(letter, event, requireNonNull(subscription), done);
        }
        return true;
    }

    @Override
    public void finish() {
        while (!sent.isEmpty()) {
            awaitOldest();
        }
    }

    /** Those of one key go one after another. */
    private void send(Letter letter, Event event, Subscription subscription, Consumer<String> done) {
        String lane = subscription.key() + " "
                + (subscription.spec().ordering() == SubscriptionSpec.Ordering.STRICT
                        ? ""
                        : requireNonNullElse(event.key(null), letter.id()));
        while (sent.size() >= AT_ONCE
                || bytes > MOST_BYTES
                || sent.stream().anyMatch(earlier -> earlier.lane().equals(lane))) {
            awaitOldest();
        }
        Failure failure = letter.letter().failure();
        bytes += letter.letter().body().length;
        sent.add(new Sent(
                letter.id(),
                lane,
                letter.letter().body().length,
                letters.bus()
                        .inline()
                        .repair(
                                event,
                                Audience.of(subscription, failure.reason() == Failure.Reason.FILTER_FAILED),
                                letter.letter().origin(),
                                failure.attempts() + 1),
                done));
    }

    private void awaitOldest() {
        Sent oldest = sent.remove();
        bytes -= oldest.bytes();
        while (!oldest.outcome()
                .handle((outcome, failure) -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join()) {
            tally.tick();
            if (Thread.currentThread().isInterrupted()) {
                sent.clear();
                throw new Rejection(Rejection.Kind.UNAVAILABLE, "the bus is stopping");
            }
        }
        try {
            tally.add(oldest.outcome()
                    .join()
                    .filter(outcome -> outcome != Outcome.SKIPPED)
                    .map(outcome -> outcome == Outcome.DELIVERED ? "repaired" : "failed")
                    .orElse("filtered"));
            oldest.done().accept(oldest.id());
        } catch (CompletionException e) {
            whyHeld = Excerpt.of(e);
            tally.add("held");
        }
    }
}
