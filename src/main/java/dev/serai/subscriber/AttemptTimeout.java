package dev.serai.subscriber;

import dev.serai.concurrent.LogThrottle;
import dev.serai.concurrent.Loop;
import dev.serai.json.SafeText;
import dev.serai.tracing.LogContext;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one subscription's time-out to attempts that cannot be cancelled. An attempt that passes the time-out is overdue: its thread is
 * interrupted, but its call ends only when the attempt does. Otherwise it could finish after the later events of its key. A late success
 * delivers the event, and any other late reply counts as a time-out. Thread-safe.
 */
public final class AttemptTimeout {
    private static final Logger LOG = LoggerFactory.getLogger(AttemptTimeout.class);
    private static final long CHECK_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();
    private static final long WARNING_INTERVAL_NANOS = Duration.ofMinutes(1).toNanos();

    private final String subscriptionKey;
    private final Duration timeout;
    private final LogThrottle warnings = new LogThrottle();

    public AttemptTimeout(String subscriptionKey, Duration timeout) {
        this.subscriptionKey = subscriptionKey;
        this.timeout = timeout;
    }

    /** Ends the call when an attempt that needs no thread has ended. Only the call's loop may call this. */
    public void await(EncodedEvent encoded, Subscriber.Call call, PendingReply started) {
        new Attempt(encoded, call).await(started);
    }

    /** Starts an attempt on a thread that may block, and ends the call when the attempt has ended. Only the call's loop may call this. */
    public void run(EncodedEvent encoded, Subscriber.Call call, Executor blocking, Supplier<PendingReply> start) {
        Attempt attempt = new Attempt(encoded, call);
        blocking.execute(() -> attempt.run(start));
    }

    private final class Attempt {
        private final EncodedEvent encoded;
        private final Subscriber.Call call;
        private final Loop loop;

        // Only the loop uses these three fields.
        private Loop.Timer timer;
        private long warnAt;
        private boolean ended;

        private @Nullable Thread thread;
        private volatile boolean overdue;
        private volatile @Nullable PendingReply pending;

        Attempt(EncodedEvent encoded, Subscriber.Call call) {
            this.encoded = encoded;
            this.call = call;
            this.loop = call.loop();
            this.timer = loop.schedule(timeout.toNanos(), this::expire);
        }

        void run(Supplier<PendingReply> start) {
            PendingReply started;
            try {
                started = registerThread() ? encoded.callInTrace(start) : PendingReply.of(Reply.timedOut(timeout));
            } catch (RuntimeException | Error e) {
                started = PendingReply.of(Reply.error(SafeText.of(e)));
            }
            unregisterThread();
            if (!await(started)) {
                call.onThreadReturned();
            }
        }

        /** Returns whether the attempt has already ended. */
        boolean await(PendingReply started) {
            pending = started;
            return started.reply()
                    .thenAccept(reply -> {
                        Reply counted = overdue && !reply.isAccepted() ? Reply.timedOut(timeout) : reply;
                        loop.execute(() -> end(counted));
                    })
                    .toCompletableFuture()
                    .isDone();
        }

        private void end(Reply reply) {
            if (!ended) {
                ended = true;
                timer.cancel();
                call.complete(reply);
            }
        }

        /** The first check comes later, so that an attempt which ends on the interrupt causes no warning. */
        private synchronized void expire() {
            overdue = true;
            if (thread != null) {
                thread.interrupt();
            }
            warnAt = loop.nanoTime();
            timer = loop.schedule(CHECK_INTERVAL_NANOS, this::check);
        }

        private void check() {
            PendingReply started = pending;
            if (started != null && started.abandonIfDropped().getAsBoolean()) {
                end(Reply.timedOut(timeout));
                return;
            }
            if (loop.nanoTime() - warnAt >= 0 && warnings.shouldLog()) {
                warnAt = loop.nanoTime() + WARNING_INTERVAL_NANOS;
                LogContext.run(
                        encoded.event(),
                        () -> LOG.warn(
                                "Subscription {}: the attempt for the event {} has passed its time-out of {} and is still running."
                                        + " Its retry and the later events of its key wait until it ends.",
                                subscriptionKey,
                                SafeText.quote(encoded.event().getId()),
                                timeout));
            }
            timer = loop.schedule(CHECK_INTERVAL_NANOS, this::check);
        }

        /** Returns false if the time-out has already passed. */
        private synchronized boolean registerThread() {
            thread = overdue ? null : Thread.currentThread();
            return !overdue;
        }

        private synchronized void unregisterThread() {
            thread = null;
        }
    }
}
