package dev.serai.admin;

import static java.util.Objects.requireNonNull;

import dev.serai.config.compile.Subscription;
import dev.serai.config.compile.SubscriptionMatcher;
import dev.serai.config.model.SubscriptionSpec;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.event.Event;
import dev.serai.history.Outcome;
import dev.serai.json.SafeText;
import dev.serai.publish.InlineDelivery;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the events of dead letters to their own subscriptions again, through the same routes, or to a {@link RepairHandler}. An event is
 * sent only while this repair holds the claim on its dead letter. The dead letter is deleted only once the event is delivered or a new
 * dead letter for the event is stored. Blocks, and is not thread-safe.
 */
public final class DeadLetterRepair {
    /**
     * What to repair, and how.
     *
     * @param defaultSubscription gets the events of dead letters that name no subscription
     * @param discardUnmatched whether to delete the dead letters that are not selected or cannot be sent anywhere. One on which a condition fails is kept.
     */
    public record Options(
            DeadLetterSelection selection,
            @Nullable Subscription defaultSubscription,
            boolean dryRun,
            boolean discardUnmatched) {}

    /**
     * The numbers of dead letters so far, by what happened to them.
     *
     * @param scanned read from the queue
     * @param matched selected, and not claimed by another repair or purge
     * @param repaired delivered, and so deleted
     * @param failed replaced by a new dead letter, because the delivery failed again
     * @param held left in the queue, because the subscription takes no events now or a new dead letter could not be stored
     * @param filtered deleted, because the subscription's filter or the handler skipped the event
     * @param unmatched not selected, or without an event or a subscription to send it to
     * @param discarded unmatched, and deleted on request
     */
    public record Counts(
            long scanned,
            long matched,
            long repaired,
            long failed,
            long held,
            long filtered,
            long unmatched,
            long discarded) {}

    /** {@code whyHeld} is the reason for the last dead letter that was held, or null if none was. */
    public record Result(
            Counts counts, ScanCoverage coverage, @Nullable String whyHeld) {}

    /** Receives the events in place of their subscriptions, one at a time, on the thread that runs the repair. */
    @FunctionalInterface
    public interface RepairHandler {
        /** Completes as {@link InlineDelivery#repair} does: it reports a failed delivery only once a new dead letter is stored. */
        CompletableFuture<Optional<Outcome>> handle(DeadLetter deadLetter, Event event);
    }

    /** The work for one dead letter. A task without an event discards the dead letter. A task without a subscription needs a handler. */
    private record Task(
            ParsedDeadLetter parsed,
            @Nullable Event event,
            @Nullable Subscription subscription) {
        /** Returns a key whose tasks must run one after another, or null if this task need not wait for any other. */
        @Nullable
        String orderingKey() {
            if (event == null) {
                return null;
            }
            boolean strict = subscription != null && subscription.spec().ordering() == SubscriptionSpec.Ordering.STRICT;
            String key = strict ? "" : event.key(null);
            return key == null
                    ? null
                    : (subscription == null ? parsed.deadLetter().subscription() : subscription.name()) + " " + key;
        }
    }

    private record InFlight(
            String id, @Nullable String orderingKey, int bytes, CompletableFuture<Optional<Outcome>> outcome) {}

    private static final int MAX_IN_FLIGHT = 32;
    private static final int MAX_IN_FLIGHT_BYTES = 16 << 20;

    private final DeadLetterAdmin deadLetters;
    private final Options options;
    private final @Nullable RepairHandler handler;
    private final ProgressThrottle progress;
    private final Deque<InFlight> inFlight = new ArrayDeque<>();
    private long inFlightBytes;
    private @Nullable String whyHeld;

    private long scanned;
    private long matched;
    private long repaired;
    private long failed;
    private long held;
    private long filtered;
    private long unmatched;
    private long discarded;

    /** {@code onProgress} gets the counts so far, about twice a second. */
    public DeadLetterRepair(
            DeadLetterAdmin deadLetters,
            Options options,
            @Nullable RepairHandler handler,
            Consumer<Counts> onProgress) {
        this.deadLetters = deadLetters;
        this.options = options;
        this.handler = handler;
        this.progress = new ProgressThrottle(() -> onProgress.accept(counts()));
    }

    public Result run() {
        return run(deadLetters.openScan(options.selection()));
    }

    /** Repairs with a scan that is already open, and closes it. */
    Result run(DeadLetterScan scan) {
        try (scan) {
            try {
                for (List<ParsedDeadLetter> page = scan.nextPage(); !page.isEmpty(); page = scan.nextPage()) {
                    List<Task> tasks = page.stream()
                            .flatMap(parsed -> plan(parsed, scan.select(parsed)).stream())
                            .toList();
                    progress.reportIfDue();
                    scan.claim(tasks, Task::parsed, Task::orderingKey, options.dryRun())
                            .forEach(task -> start(task, scan));
                }
            } finally {
                while (!inFlight.isEmpty()) {
                    awaitOldest(scan);
                }
            }
            return new Result(counts(), scan.coverage(), whyHeld);
        }
    }

    Counts counts() {
        return new Counts(scanned, matched, repaired, failed, held, filtered, unmatched, discarded);
    }

    /** Returns the task for a dead letter, or nothing if this repair leaves the dead letter alone. */
    private Optional<Task> plan(ParsedDeadLetter parsed, DeadLetterScan.Selected selected) {
        scanned++;
        String subscriptionName = parsed.deadLetter().subscription();
        Subscription subscription = subscriptionName == null
                ? options.defaultSubscription()
                : deadLetters.bus().catalog().subscription(deadLetters.namespace() + "/" + subscriptionName);
        Event event = parsed.repairableEvent();
        if ((subscription != null || handler != null) && event != null && selected == DeadLetterScan.Selected.YES) {
            return Optional.of(new Task(parsed, event, subscription));
        }
        unmatched++;
        return options.discardUnmatched() && !options.dryRun() && selected != DeadLetterScan.Selected.UNKNOWN
                ? Optional.of(new Task(parsed, null, null))
                : Optional.empty();
    }

    private void start(Task task, DeadLetterScan scan) {
        if (options.dryRun()) {
            matched++;
            return;
        }
        ParsedDeadLetter parsed = task.parsed();
        String orderingKey = task.orderingKey();
        while (mustWait(orderingKey)) {
            awaitOldest(scan);
        }
        if (scan.isCancelled()) {
            return;
        }
        Event event = task.event();
        if (event == null) {
            discarded++;
        } else {
            matched++;
        }
        // Reporting can block on a slow client, so the claim is checked afterwards.
        progress.reportIfDue();
        scan.checkClaim(parsed);
        if (event == null) {
            scan.delete(parsed.id());
        } else {
            int bytes = parsed.deadLetter().body().length;
            inFlight.add(new InFlight(
                    parsed.id(), orderingKey, bytes, send(parsed.deadLetter(), event, task.subscription())));
            inFlightBytes += bytes;
        }
    }

    private boolean mustWait(@Nullable String orderingKey) {
        return inFlight.size() >= (handler == null ? MAX_IN_FLIGHT : 1)
                || inFlightBytes > MAX_IN_FLIGHT_BYTES
                || (orderingKey != null
                        && inFlight.stream().anyMatch(earlier -> orderingKey.equals(earlier.orderingKey())));
    }

    private CompletableFuture<Optional<Outcome>> send(
            DeadLetter deadLetter, Event event, @Nullable Subscription subscription) {
        if (handler != null) {
            return handler.handle(deadLetter, event);
        }
        Failure failure = deadLetter.failure();
        SubscriptionMatcher matcher =
                SubscriptionMatcher.of(requireNonNull(subscription), failure.reason() == Failure.Reason.FILTER_FAILED);
        return deadLetters.bus().inline().repair(event, matcher, deadLetter.origin(), failure.attempts() + 1);
    }

    /** Waits for the oldest delivery in flight, counts its outcome, and deletes its dead letter unless that is held. */
    private void awaitOldest(DeadLetterScan scan) {
        InFlight oldest = inFlight.remove();
        inFlightBytes -= oldest.bytes();
        while (!oldest.outcome()
                .handle((outcome, failure) -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join()) {
            progress.reportIfDue();
            if (Thread.currentThread().isInterrupted()) {
                inFlight.clear();
                scan.abandon();
                throw new RequestRejectedException(RequestRejectedException.Kind.UNAVAILABLE, "the bus is stopping");
            }
        }
        try {
            switch (oldest.outcome().join().orElse(Outcome.SKIPPED)) {
                case DELIVERED -> repaired++;
                case SKIPPED -> filtered++;
                default -> failed++;
            }
            scan.delete(oldest.id());
        } catch (CompletionException e) {
            whyHeld = SafeText.of(e);
            held++;
        }
        progress.reportIfDue();
    }
}
