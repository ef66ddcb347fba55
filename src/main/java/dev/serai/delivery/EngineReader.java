package dev.serai.delivery;

import static java.util.Objects.requireNonNull;

import dev.serai.catalog.Subscription;
import dev.serai.concurrent.Threads;
import dev.serai.engine.Batch;
import dev.serai.engine.Head;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Excerpt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that reads one engine's head and takes each record through the dispatch route. After any failure it hands
 * its partitions back and starts again from their checkpoints, so that there is one way to recover.
 */
public final class EngineReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EngineReader.class);
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(1);
    private static final long KEEP_ALIVE_NANOS = Duration.ofSeconds(1).toNanos();

    /** Work goes to the loop in chunks, and a few of them wait there so that it never runs dry. */
    private static final int CHUNK_RECORDS = 256;

    private static final int CHUNK_BYTES = 512 << 10;
    private static final int CHUNKS_AHEAD = 4;

    private final String engine;
    private final Log log;
    private final Dispatcher dispatcher;
    private final Scheduler scheduler;
    private final Inbox inbox;
    private final List<Subscription> subscriptions;
    private final Roster roster;
    private final Thread thread;
    private final ScheduledExecutorService checkpoints;
    private final Semaphore room = new Semaphore(CHUNKS_AHEAD);
    private final CountDownLatch stopping = new CountDownLatch(1);
    private final CompletableFuture<Void> enrolled = new CompletableFuture<>();
    private final AtomicLong tombstones = new AtomicLong();
    private volatile long aliveAt;

    public EngineReader(Log log, Dispatcher dispatcher, Scheduler scheduler) {
        this.engine = dispatcher.engine();
        this.log = log;
        this.dispatcher = dispatcher;
        this.scheduler = scheduler;
        this.inbox = scheduler.newInbox();
        this.subscriptions = dispatcher.catalog().subscriptions();
        this.roster = new Roster(log, subscriptions, scheduler.clock());
        this.thread = Threads.named("serai-read-" + engine).newThread(this::run);
        this.checkpoints = Executors.newSingleThreadScheduledExecutor(Threads.named("serai-checkpoint-" + engine));
    }

    /**
     * Starts reading, and keeps trying for as long as the engine is away.
     *
     * @return completes once every subscription's start is saved, so that all published from then on is delivered
     */
    public CompletableFuture<Void> start() {
        thread.start();
        return enrolled;
    }

    /** Begins to stop, so that several engines can finish their deliveries at the same time. */
    public void requestStop() {
        stopping.countDown();
    }

    /** Lets deliveries under way finish, and saves the positions. */
    @Override
    public void close() {
        requestStop();
        try {
            thread.join(Duration.ofSeconds(30).toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        checkpoints.shutdown();
        scheduler.dropInbox(inbox);
    }

    private void run() {
        try {
            for (int failures = 0; !stopping.await(Math.min(failures, 5), TimeUnit.SECONDS); ) {
                long began = System.nanoTime();
                try {
                    if (!enrol()) {
                        return;
                    }
                    new Session().run();
                } catch (RuntimeException e) {
                    if (e instanceof UnusableEngineException
                            && enrolled.completeExceptionally(
                                    new IllegalStateException("Engine " + engine + ": " + e.getMessage()))) {
                        return;
                    }
                    LOG.warn("Engine {} cannot be read, and will be tried again: {}", engine, Excerpt.of(e));
                    LOG.debug("The cause", e);
                    failures = System.nanoTime() - began > Duration.ofMinutes(1).toNanos() ? 1 : failures + 1;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Says whether there is anyone to read for. */
    private boolean enrol() {
        if (!enrolled.isDone()) {
            log.prepare();
            if (!subscriptions.isEmpty()) {
                roster.enrol();
            }
            enrolled.complete(null);
        }
        return !subscriptions.isEmpty();
    }

    private boolean isStopping() {
        return stopping.getCount() == 0;
    }

    /** One membership among the bus's instances. */
    private final class Session implements Head.Listener, Partition.Source {
        private final Ownership ownership =
                new Ownership(engine, new Claims(engine, log, roster, subscriptions), scheduler, this);
        private final Set<String> unclaimed = new HashSet<>();

        /** The first position of each open partition that has not been dispatched. */
        private final Map<String, Position> next = new HashMap<>();

        void run() throws InterruptedException {
            long interval = CHECKPOINT_INTERVAL.toMillis();
            var timer = checkpoints.scheduleWithFixedDelay(
                    ownership::checkpoint, interval, interval, TimeUnit.MILLISECONDS);
            try (Head head = log.follow(this)) {
                try {
                    while (!isStopping()) {
                        tend(head);
                        List<Batch> batches = head.poll(POLL);
                        aliveAt = scheduler.loop().nanoTime();
                        // A partition may be revoked and claimed again while these wait. They belong to the old claim.
                        List<Optional<Partition>> owners = batches.stream()
                                .map(batch -> Optional.ofNullable(ownership.partition(batch.partition())))
                                .toList();
                        for (int i = 0; i < batches.size(); i++) {
                            if (owners.get(i).isPresent()) {
                                hand(head, owners.get(i).get(), batches.get(i));
                            }
                        }
                    }
                } finally {
                    ownership.releaseAll();
                }
                report(head);
            } finally {
                timer.cancel(false);
            }
        }

        @Override
        public void assigned(Set<String> partitions) {
            unclaimed.addAll(partitions);
        }

        @Override
        public void revoked(Set<String> partitions, boolean orderly) {
            unclaimed.removeAll(partitions);
            next.keySet().removeAll(partitions);
            ownership.release(partitions, orderly);
        }

        @Override
        public boolean isOwned(long now) {
            return !ownership.isFenced() && now - aliveAt < Head.LEASE.toNanos();
        }

        @Override
        public Partition.Stretch read(String partition, Position from, Position until, int maxRecords, int maxBytes) {
            Batch batch = log.read(partition, from, until, maxRecords, maxBytes);
            List<Routed> routed = new ArrayList<>();
            batch.records().forEach(record -> dispatcher.dispatch(partition, record, from, routed));
            routed.removeIf(event -> !event.position.isBefore(batch.next()));
            return new Partition.Stretch(routed, batch.next());
        }

        @Override
        public String origin(String partition, Position position) {
            return dispatcher.origin(partition, position);
        }

        private void tend(Head head) {
            if (ownership.isFenced()) {
                throw new IllegalStateException("another instance has claimed one of its partitions");
            }
            if (!unclaimed.isEmpty()) {
                ownership.claim(Set.copyOf(unclaimed)).forEach((partition, position) -> {
                    unclaimed.remove(partition);
                    next.put(partition, position);
                    head.open(partition, position);
                });
            }
            report(head);
        }

        private void report(Head head) {
            Map<String, Position> progress = ownership.takeProgress();
            if (!progress.isEmpty()) {
                head.report(progress);
            }
        }

        private void hand(Head head, Partition partition, Batch batch) throws InterruptedException {
            List<LogRecord> records = batch.records();
            int done = 0;
            do {
                if (!awaitRoom(head, partition)) {
                    return;
                }
                Position from = requireNonNull(next.get(partition.name));
                List<Routed> routed = new ArrayList<>();
                try {
                    done = dispatchChunk(partition.name, records, done, from, routed);
                } catch (RuntimeException e) {
                    room.release();
                    throw e;
                }
                Position end = done < records.size() ? records.get(done).position() : batch.next();
                next.put(partition.name, end.max(from));
                Inbox.Chunk chunk = new Inbox.Chunk(partition, new Partition.Stretch(routed, end), room::release);
                scheduler.loop().execute(() -> inbox.add(chunk));
            } while (done < records.size());
        }

        /** Returns the index of the first record that is left. Slow steps in the route end a chunk early. */
        private int dispatchChunk(
                String partition, List<LogRecord> records, int first, Position from, List<Routed> routed) {
            long began = System.nanoTime();
            int index = first;
            for (long bytes = 0; index < records.size() && index - first < CHUNK_RECORDS && bytes < CHUNK_BYTES; ) {
                LogRecord record = records.get(index++);
                byte[] body = record.raw().body();
                bytes += body == null ? 0 : body.length;
                if (record.raw().isTombstone()) {
                    countTombstone();
                }
                dispatcher.dispatch(partition, record, from, routed);
                if (System.nanoTime() - began > POLL.toNanos()) {
                    break;
                }
            }
            return index;
        }

        /** False if the partition is no longer to be read. */
        private boolean awaitRoom(Head head, Partition partition) throws InterruptedException {
            do {
                if (scheduler.loop().nanoTime() - aliveAt > KEEP_ALIVE_NANOS) {
                    head.keepAlive();
                    aliveAt = scheduler.loop().nanoTime();
                    tend(head);
                }
                if (isStopping() || !partition.equals(ownership.partition(partition.name))) {
                    return false;
                }
            } while (!room.tryAcquire(POLL.toMillis(), TimeUnit.MILLISECONDS));
            return true;
        }

        private void countTombstone() {
            long count = tombstones.incrementAndGet();
            if (Long.bitCount(count) == 1) {
                LOG.info("Engine {}: tombstones passed over so far: {}", engine, count);
            }
        }
    }
}
