package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Follower;
import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.Log;
import dev.serai.engine.Position;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a log for one follower that takes whole batches: a feed. It shares and fences partitions as a bus does. */
public final class Copier implements Head.Listener {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final long SAVE_NANOS = Duration.ofSeconds(1).toNanos();

    private static final Logger LOG = LoggerFactory.getLogger(Copier.class);

    private final Log log;
    private final Follower follower;
    private final Roster roster;
    private final Claims claims;
    private final Set<String> unclaimed = new HashSet<>();
    private final Map<String, Position> unopened = new HashMap<>();
    private long savedAt = System.nanoTime();

    public Copier(Log log, Follower follower, Clock clock) {
        this.log = log;
        this.follower = follower;
        this.roster = new Roster(log, clock);
        this.claims = new Claims("feed/" + follower, log);
    }

    /**
     * Returns when it is told to stop.
     *
     * @param sink must not block, and completes once the batch's records are all settled
     * @param connected runs once the log has been reached
     */
    public void run(Function<Batch, CompletableFuture<?>> sink, Runnable connected, BooleanSupplier stopping)
            throws InterruptedException, ExecutionException {
        log.prepare();
        roster.enrol(List.of(follower), key -> null);
        connected.run();
        try (Head head = log.follow(this)) {
            while (!stopping.getAsBoolean()) {
                tend(head);
                for (Batch batch : head.poll(POLL)) {
                    if (claims.has(batch.partition())) {
                        await(sink.apply(batch), head);
                        // The partition may have been revoked meanwhile. It is claimed again only in tend().
                        claims.update(batch.partition(), batch.next());
                    }
                }
            }
        }
    }

    @Override
    public void assigned(Set<String> partitions) {
        unclaimed.addAll(partitions);
    }

    @Override
    public void revoked(Set<String> partitions, boolean orderly) {
        unclaimed.removeAll(partitions);
        unopened.keySet().removeAll(partitions);
        try {
            if (orderly) {
                claims.save();
            }
        } catch (RuntimeException e) {
            // The next owner copies the last second again.
        }
        claims.release(partitions);
    }

    private void tend(Head head) {
        if (!unclaimed.isEmpty()) {
            claims.claim(Set.copyOf(unclaimed), () -> roster.current(List.of(follower)))
                    .forEach((partition, resume) -> {
                        if (unclaimed.remove(partition)) {
                            unopened.put(partition, resume.head());
                            Optional.ofNullable(resume.seats().get(0).loss())
                                    .ifPresent(loss -> LOG.error("Feed {}: {}", follower, loss));
                        }
                    });
        }
        if (System.nanoTime() - savedAt > SAVE_NANOS) {
            savedAt = System.nanoTime();
            if (!claims.save()) {
                throw new IllegalStateException("another instance has claimed one of its partitions");
            }
            claims.liftBars();
        }
        for (String partition : List.copyOf(unopened.keySet())) {
            if (!claims.isShut(partition)) {
                head.open(partition, requireNonNull(unopened.remove(partition)));
            }
        }
    }

    private static void await(CompletableFuture<?> copied, Head head) throws InterruptedException, ExecutionException {
        while (true) {
            try {
                copied.get(POLL.toMillis(), TimeUnit.MILLISECONDS);
                return;
            } catch (TimeoutException notYet) {
                head.keepAlive();
            }
        }
    }
}
