package dev.serai.engine.nats;

import static java.util.Objects.requireNonNullElse;

import dev.serai.concurrent.Threads;
import io.nats.client.JetStreamApiException;
import io.nats.client.api.ClusterInfo;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives new streams and buckets their replicas. A cluster places no replica on a server that is down, so a new stream may start with
 * fewer. Its description then has the number that it should have, and any instance adds the rest later. Thread-safe.
 */
final class StreamReplicas implements AutoCloseable {
    @FunctionalInterface
    interface Creation<T> {
        T create(int replicas, String description) throws IOException, JetStreamApiException;
    }

    static final int PREFERRED = 3;

    private static final Logger LOG = LoggerFactory.getLogger(StreamReplicas.class);
    private static final String CREATED_BY_SERAI = "Created by Serai";
    private static final String PENDING = CREATED_BY_SERAI + ", which will raise its replicas to ";
    private static final Pattern PENDING_COUNT = Pattern.compile(Pattern.quote(PENDING) + "(\\d)");
    private static final int NOT_CLUSTERED_CODE = 10074;
    private static final Set<Integer> TOO_FEW_SERVERS_CODES = Set.of(10005, 10023);
    private static final int RETRY_SECONDS = 5;

    private final NatsConnection nats;
    private final Set<String> pending = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("serai-nats-replicas"));
    private boolean started;

    StreamReplicas(NatsConnection nats) {
        this.nats = nats;
    }

    /** Creates a stream or bucket with as many of the wanted replicas as the servers can place now. */
    static <T> T createWithUpTo(int wanted, Creation<T> creation) throws IOException, JetStreamApiException {
        for (int replicas = wanted; ; replicas--) {
            try {
                return creation.create(replicas, replicas == wanted ? CREATED_BY_SERAI : PENDING + wanted);
            } catch (JetStreamApiException e) {
                if (e.getApiErrorCode() == NOT_CLUSTERED_CODE) {
                    return creation.create(1, CREATED_BY_SERAI);
                }
                if (replicas == 1 || !TOO_FEW_SERVERS_CODES.contains(e.getApiErrorCode())) {
                    throw e;
                }
            }
        }
    }

    static boolean wasCreatedBySerai(StreamConfiguration stream) {
        return CREATED_BY_SERAI.equals(stream.getDescription())
                || pendingCount(stream).isPresent();
    }

    /** Returns the number of replicas that the stream has, or that it is waiting for. */
    static int wanted(StreamConfiguration stream) {
        return Math.max(stream.getReplicas(), pendingCount(stream).orElse(1));
    }

    /** Returns a sentence if the stream is on a cluster and does not survive the failure of a server. */
    static Optional<String> warning(StreamInfo info) {
        StreamConfiguration stream = info.getConfiguration();
        ClusterInfo group = info.getClusterInfo();
        // A single leaf node gives its own name as the cluster's.
        if (stream.getReplicas() >= PREFERRED
                || group == null
                || group.getName() == null
                || group.getName().equals(group.getLeader())) {
            return Optional.empty();
        }
        return Optional.of("The NATS stream " + stream.getName() + " has " + stream.getReplicas()
                + (stream.getReplicas() == 1 ? " replica" : " replicas")
                + ", so the failure of one server can stop the engine. "
                + (wanted(stream) >= PREFERRED
                        ? "Serai adds replicas once three servers can take them."
                        : "With three servers running, run: nats stream edit " + stream.getName() + " --replicas 3"));
    }

    /** Keeps trying in the background to add the replicas that the stream is waiting for, if any. */
    synchronized void complete(StreamConfiguration stream) {
        if (pendingCount(stream).isPresent() && pending.add(stream.getName()) && !started && !timer.isShutdown()) {
            started = true;
            timer.scheduleWithFixedDelay(
                    () -> pending.removeIf(this::tryToRaise), RETRY_SECONDS, RETRY_SECONDS, TimeUnit.SECONDS);
        }
    }

    @Override
    public synchronized void close() {
        timer.shutdownNow();
    }

    /** Returns whether the stream waits for no more replicas. */
    private boolean tryToRaise(String name) {
        try {
            return nats.call(connection -> {
                StreamConfiguration stream = NatsStreams.find(connection, name).orElse(null);
                if (stream != null && pendingCount(stream).isPresent()) {
                    NatsConnection.management(connection)
                            .updateStream(StreamConfiguration.builder(stream)
                                    .replicas(wanted(stream))
                                    .description(CREATED_BY_SERAI)
                                    .build());
                    LOG.info("The NATS stream {} now has {} replicas", name, wanted(stream));
                }
                return true;
            });
        } catch (RuntimeException e) {
            LOG.debug("The NATS stream {} cannot get more replicas yet", name, e);
            return false;
        }
    }

    private static Optional<Integer> pendingCount(StreamConfiguration stream) {
        Matcher count = PENDING_COUNT.matcher(requireNonNullElse(stream.getDescription(), ""));
        return count.matches() ? Optional.of(Integer.valueOf(count.group(1))) : Optional.empty();
    }
}
