package dev.serai.feed;

import dev.serai.catalog.Feed;
import dev.serai.concurrent.Nag;
import dev.serai.concurrent.Supervisor;
import dev.serai.concurrent.Threads;
import dev.serai.delivery.Copier;
import dev.serai.delivery.subscriber.Echoes;
import dev.serai.delivery.subscriber.Secrets;
import dev.serai.engine.Batch;
import dev.serai.engine.Inlet;
import dev.serai.engine.Log;
import dev.serai.engine.LogRecord;
import dev.serai.engine.State;
import dev.serai.engine.UnusableEngineException;
import dev.serai.event.Excerpt;
import dev.serai.event.Limits;
import dev.serai.event.RawRecord;
import dev.serai.resource.EndpointUri;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.camel.CamelContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread that keeps one feed's source connected. */
public final class FeedReader implements AutoCloseable {
    /**
     * What a feed needs of its bus.
     *
     * @param leases completes once the engines are ready, with the state that the instances share if there can be several
     */
    public record Host(
            String bus,
            Limits limits,
            Echoes echoes,
            CompletableFuture<Optional<State>> leases,
            CamelContext context,
            Clock clock) {}

    private static final Logger LOG = LoggerFactory.getLogger(FeedReader.class);
    private static final Duration LOOK = Duration.ofMillis(50);

    private final Feed feed;
    private final EndpointUri uri;
    private final Host host;
    private final Feeder feeder;
    private final Supervisor thread;
    private final ExecutorService workers;
    private final CompletableFuture<Void> tried = new CompletableFuture<>();
    private final Nag failures = new Nag();
    private final String self = UUID.randomUUID().toString();

    /** The address has the options of the feed's route. */
    public FeedReader(Feed feed, EndpointUri uri, FeedRoutes routes, Host host) {
        this.feed = feed;
        this.uri = uri;
        this.host = host;
        this.feeder = new Feeder(feed, host.limits(), host.echoes(), routes, host.clock());
        this.thread = new Supervisor("serai-source-" + feed, this::read, this::retries);
        this.workers = Threads.pool("serai-acknowledge-" + feed, 8);
    }

    /** Completes once the source listens, another instance has it, or it has been found to be away. */
    public CompletableFuture<Void> start() {
        thread.start();
        return tried;
    }

    /** Begins to stop, so that several feeds can finish at the same time. */
    public synchronized void requestStop() {
        if (!thread.isStopping()) {
            feeder.beginToClose();
            thread.requestStop();
        }
    }

    @Override
    public void close() {
        requestStop();
        thread.close();
        feeder.close();
        workers.shutdown();
    }

    private void read() throws Exception {
        while (!host.leases().isDone()) {
            if (!thread.pause(LOOK)) {
                return;
            }
        }
        Optional<State> shared = host.leases().get();
        if (feed.kind() == Feed.Kind.LOG) {
            readLog();
        } else if (feed.kind() == Feed.Kind.PUB_SUB && shared.isPresent()) {
            try (Turn turn = new Turn(shared.get(), "feed/" + feed.key(), self)) {
                do {
                    if (turn.isMine()) {
                        consume(turn::isMine, turn::handOver);
                    }
                    tried.complete(null);
                } while (thread.pause(LOOK));
            }
        } else {
            consume(() -> true, () -> {});
        }
    }

    private void readLog() throws InterruptedException, ExecutionException {
        try (Log log = feed.log(host.bus(), host.context())) {
            new Copier(log, feed, host.clock())
                    .run(
                            batch -> CompletableFuture.supplyAsync(() -> feeder.copy(arrivals(batch, log)), workers)
                                    .thenCompose(copied -> copied),
                            () -> tried.complete(null),
                            thread::isStopping);
        }
    }

    private void consume(BooleanSupplier wanted, Supervisor.Task beforeStopping) throws Exception {
        try (Inlet inlet = feed.inlet(uri, host.context())) {
            inlet.start(new InletProcessor(
                    inlet, feeder, host.limits().batchBytes(), feed.kind() == Feed.Kind.PUB_SUB ? null : workers));
            tried.complete(null);
            while (thread.pause(LOOK)) {
                if (!wanted.getAsBoolean()) {
                    return;
                }
                inlet.check();
            }
            beforeStopping.run();
            // Acknowledging needs the consumer's connection, so that closes last.
            inlet.suspend();
            feeder.close();
            workers.shutdown();
            workers.awaitTermination(5, TimeUnit.SECONDS);
        }
    }

    private boolean retries(Throwable failure) {
        if (host.leases().isCompletedExceptionally()
                || (failure instanceof UnusableEngineException
                        && tried.completeExceptionally(
                                new IllegalStateException("Feed " + feed + ": " + failure.getMessage())))) {
            return false;
        }
        if (failures.isDue()) {
            LOG.warn(
                    "Feed {} cannot be read, and will be tried again: {}",
                    feed,
                    new Secrets(uri, Map.of()).hide(Excerpt.of(failure)));
        }
        tried.complete(null);
        return true;
    }

    private static List<Inlet.Arrival> arrivals(Batch batch, Log log) {
        List<Inlet.Arrival> arrivals = new ArrayList<>();
        for (LogRecord record : batch.records()) {
            String origin = batch.partition() + ":" + log.describe(record.position());
            List<RawRecord> parts = record.parts();
            for (int i = 0; i < parts.size(); i++) {
                arrivals.add(new Inlet.Arrival(origin + (i == 0 ? "" : "/" + i), parts.get(i)));
            }
        }
        return arrivals;
    }
}
