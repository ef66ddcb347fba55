package dev.serai.delivery;

import static java.util.Objects.requireNonNullElse;

import dev.serai.catalog.Subscription;
import dev.serai.deadletter.Failure;
import dev.serai.delivery.subscriber.Reply;
import dev.serai.resource.RetryPolicy;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies one subscription's retry policy to its subscriber's replies, and decides when the subscription is held. */
final class Judge {
    private static final Logger LOG = LoggerFactory.getLogger(Judge.class);
    private static final int GONE = 410;

    private final Subscription subscription;
    private final RetryPolicy policy;
    private final Breaker breaker;
    private final RandomGenerator random;
    private boolean halted;
    private boolean toldToWait;
    private long waitUntil;
    private long warnedAt;

    Judge(Subscription subscription, RandomGenerator random, long now) {
        this.subscription = subscription;
        this.policy = subscription.subscriber().retryPolicy();
        this.breaker = new Breaker(policy.circuitBreaker());
        this.random = random;
        this.warnedAt = now - Scheduler.WARNING_NANOS;
    }

    /** Whether events should wait in the log: halted, told to wait, or with the circuit open. */
    boolean isHeld() {
        return halted || toldToWait || breaker.isOpen();
    }

    boolean admits(long now) {
        toldToWait &= now - waitUntil < 0;
        return !halted && !toldToWait && breaker.admits(now);
    }

    /** How long until time alone makes {@link #admits} worth asking again, or 0 if it will not. */
    long nanosUntilChange(long now) {
        if (toldToWait && !halted) {
            return Math.max(1, waitUntil - now);
        }
        return breaker.isOpen() && !halted ? Math.max(0, breaker.probeAt() - now) : 0;
    }

    long begin() {
        return breaker.begin();
    }

    void abandon(long ticket) {
        breaker.abandoned(ticket);
    }

    Verdict judge(Delivery delivery, long ticket, Reply reply, long now) {
        boolean wasOpen = breaker.isOpen();
        Verdict verdict;
        if (reply.isAccepted()) {
            breaker.succeeded(ticket);
            verdict = Verdict.DELIVERED;
        } else {
            verdict = failed(delivery, ticket, reply, now);
        }
        if (breaker.isOpen() && !wasOpen) {
            LOG.warn("{}: the circuit is open and events wait in the log, because {}", subscription, reply.detail());
        } else if (wasOpen && !breaker.isOpen()) {
            LOG.info("{}: the subscriber is back", subscription);
        }
        return verdict;
    }

    private Verdict failed(Delivery delivery, long ticket, Reply reply, long now) {
        if (reply.isFault()) {
            breaker.failed(ticket, reply.isAway(), now);
        } else {
            breaker.answered();
        }
        if (reply.status() == GONE) {
            if (!halted) {
                LOG.error(
                        "{}: halted, because the subscriber answered 410 Gone. Its events wait for a restart.",
                        subscription);
            }
            halted = true;
            return new Verdict.Retry(0);
        }
        if (reply.retryAfter() != null) {
            long until = now + reply.retryAfter().toNanos();
            waitUntil = toldToWait && waitUntil - until > 0 ? waitUntil : until;
            toldToWait = true;
        }
        Tries tries = count(delivery, reply, now);
        Integer status = reply.status() == 0 ? null : reply.status();
        if (reply.kind() == Reply.Kind.LOOP) {
            return new Verdict.GiveUp(new Failure(Failure.Reason.HOP_LIMIT, reply.detail(), tries.made, status, null));
        }
        boolean retriable = status == null || policy.retries(status);
        if (!retriable || tries.spent >= policy.maxAttempts()) {
            Failure.Reason reason = retriable ? Failure.Reason.RETRIES_EXHAUSTED : Failure.Reason.REJECTED;
            return new Verdict.GiveUp(new Failure(reason, reply.detail(), tries.made, status, reply.excerpt()));
        }
        if (now - warnedAt >= Scheduler.WARNING_NANOS && !breaker.isOpen()) {
            warnedAt = now;
            LOG.warn("{}: a delivery will be retried, because {}", subscription, reply.detail());
        }
        long delay = policy.backoffDuration().before(Math.max(1, tries.spent)).toNanos();
        long longest = policy.backoffDuration().maxDelay().toNanos();
        return new Verdict.Retry(Math.min(longest, (long) (delay * random.nextDouble(0.9, 1.1))));
    }

    private Tries count(Delivery delivery, Reply reply, long now) {
        Tries tries = requireNonNullElse(delivery.tries, new Tries());
        delivery.tries = tries;
        if (!reply.isAway()) {
            tries.spent++;
        } else if (breaker.blames(tries, now)) {
            // Nothing could be known of the first attempt when it failed. It counts once the event is blamed.
            tries.spent += tries.spent == 0 && tries.made > 0 ? 2 : 1;
        }
        tries.made++;
        tries.failedAt = breaker.lastTicket();
        return tries;
    }
}
