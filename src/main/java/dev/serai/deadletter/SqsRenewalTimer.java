package dev.serai.deadletter;

import static java.util.Objects.requireNonNullElse;

import dev.serai.concurrent.Threads;
import dev.serai.json.SafeText;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.camel.component.aws2.sqs.Sqs2Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;

/**
 * Runs {@link SqsRenewal} on a thread of its own. A message is due after half of the queue's retention, which leaves the other
 * half for failed attempts and for downtime. Thread-safe.
 */
final class SqsRenewalTimer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SqsRenewalTimer.class);
    private static final Duration MAX_FIRST_DELAY = Duration.ofMinutes(1);
    private static final int CHECKS_PER_RETENTION = 14;
    private static final int RETRIES_PER_CHECK = 24;

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, Threads.named("serai-dead-letter-renewal"));
    private final String address;
    private final Callable<Sqs2Configuration> connector;
    private final Semaphore scanPermit;
    private final Duration claimDuration;

    /** The retention that the queue last reported. After the start, only the timer's thread uses it. */
    private Duration retention;

    private volatile boolean renewing;
    private volatile RenewalStatus status = RenewalStatus.UNKNOWN;
    private final Instant startedAt = Instant.now();

    SqsRenewalTimer(
            String address,
            Callable<Sqs2Configuration> connector,
            Semaphore scanPermit,
            Duration claimDuration,
            Duration assumedRetention) {
        this.address = address;
        this.connector = connector;
        this.scanPermit = scanPermit;
        this.claimDuration = claimDuration;
        retention = assumedRetention;
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Connects to the queue in the background, and schedules the first check. */
    void start() {
        timer.execute(() -> {
            try {
                readSettings(connector.call());
            } catch (Exception e) {
                LOG.warn("The dead-letter queue {} cannot be reached yet: {}", address, SafeText.of(e));
            }
            schedule(Collections.min(List.of(MAX_FIRST_DELAY, interval())));
        });
    }

    /** Gives a running renewal a moment to delete the originals of its copies and to release its claims. */
    @Override
    public void close() {
        timer.shutdown();
        try {
            timer.awaitTermination(renewing ? 3 : 0, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        timer.shutdownNow();
    }

    RenewalStatus status() {
        return status;
    }

    private Duration interval() {
        return retention.dividedBy(CHECKS_PER_RETENTION);
    }

    /** The delay varies, so that instances which started together do not read the queue together. */
    private void schedule(Duration delay) {
        long millis = (long) (delay.toMillis() * ThreadLocalRandom.current().nextDouble(0.75, 1));
        timer.schedule(this::check, millis, TimeUnit.MILLISECONDS);
    }

    /** A repair or another instance hides messages for a while, so an incomplete check fails only once that has lasted two intervals. */
    private void check() {
        SqsRenewal.Result result = SqsRenewal.Result.INCOMPLETE;
        try {
            result = renew();
        } catch (QueueDoesNotExistException nothingToRenew) {
            result = SqsRenewal.Result.COMPLETE;
        } catch (Exception | Error e) {
            result = new SqsRenewal.Result(false, SafeText.of(e));
        } finally {
            schedule(result.complete() ? interval() : interval().dividedBy(RETRIES_PER_CHECK));
        }
        Instant now = Instant.now();
        Instant lastComplete = requireNonNullElse(status.lastCompleteCheckAt(), startedAt);
        if (result.failure() != null) {
            fail(result.failure());
        } else if (result.complete()) {
            status = new RenewalStatus(now, null);
        } else if (now.isAfter(lastComplete.plus(interval().multipliedBy(2)))) {
            fail("no check since " + lastComplete
                    + " has seen every message, because some are hidden by a repair or by another reader");
        }
    }

    private void fail(String reason) {
        if (!timer.isShutdown()) {
            status = new RenewalStatus(status.lastCompleteCheckAt(), reason);
            LOG.error(
                    "The dead letters in {} could not all be stored again, and SQS deletes them when its retention ends: {}",
                    address,
                    reason);
        }
    }

    private SqsRenewal.Result renew() throws Exception {
        Sqs2Configuration queue = connector.call();
        boolean redrives = readSettings(queue).containsKey(QueueAttributeName.REDRIVE_POLICY);
        if (!scanPermit.tryAcquire(10, TimeUnit.SECONDS)) {
            return SqsRenewal.Result.INCOMPLETE;
        }
        renewing = true;
        try {
            SqsRenewal renewal =
                    new SqsRenewal(queue.getAmazonSQSClient(), queue.getQueueUrl(), claimDuration, timer::isShutdown);
            return redrives
                    ? renewal.renewAllReceived()
                    : renewal.renewIfAnySentBefore(Instant.now().minus(retention.dividedBy(2)));
        } finally {
            renewing = false;
            scanPermit.release();
        }
    }

    /** Returns the queue's attributes, and updates the retention from them. */
    private Map<QueueAttributeName, String> readSettings(Sqs2Configuration queue) {
        Map<QueueAttributeName, String> attributes = queue.getAmazonSQSClient()
                .getQueueAttributes(
                        request -> request.queueUrl(queue.getQueueUrl()).attributeNames(QueueAttributeName.ALL))
                .attributes();
        String seconds = attributes.get(QueueAttributeName.MESSAGE_RETENTION_PERIOD);
        retention = seconds == null ? retention : Duration.ofSeconds(Long.parseLong(seconds));
        return attributes;
    }
}
