package dev.serai.engine.kafka;

import dev.serai.engine.Log;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/**
 * Holds the admin client, and follows which brokers are members of the cluster. Thread-safe.
 *
 * <p>A broker that is cut off from its cluster goes on answering clients, with the metadata and the records that it last had. Kafka's
 * clients ask for metadata over the connections that they already have, so a client that is connected only to such a broker never learns
 * of the new leaders. The admin client is therefore kept connected to every broker. One answer from a healthy broker then removes the other
 * from its metadata. Serai replaces its other clients when a broker leaves, and starts new ones from the remaining brokers.
 */
final class KafkaBrokers implements AutoCloseable {
    static final Duration REFRESH_INTERVAL = Duration.ofSeconds(1);

    private static final long CONNECT_INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();
    private static final int REQUEST_TIMEOUT_MILLIS = (int) Log.TIMEOUT.toMillis() / 3;

    private final Supplier<Admin> adminFactory;
    private final AtomicLong nextRefreshAt = new AtomicLong(System.nanoTime());
    private volatile @Nullable Admin admin;
    private volatile List<Node> members = List.of();
    private final AtomicInteger maxMembers = new AtomicInteger();
    private volatile long refreshedAt;
    private volatile long nextConnectAt = System.nanoTime();
    private volatile long lastDepartureAt = System.nanoTime();

    KafkaBrokers(Supplier<Admin> adminFactory) {
        this.adminFactory = adminFactory;
    }

    /** Waits for the result of an admin request, and throws its failure. */
    static <T> T await(KafkaFuture<T> future) {
        try {
            return future.toCompletionStage().toCompletableFuture().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : e;
        }
    }

    synchronized Admin admin() {
        Admin client = admin;
        if (client == null) {
            client = adminFactory.get();
            admin = client;
        }
        return client;
    }

    /** Asks for the present members. It blocks for at most a third of {@link Log#TIMEOUT}. */
    List<Node> fetchMembers() {
        return await(refresh(admin(), REQUEST_TIMEOUT_MILLIS));
    }

    /** Learns the members, unless they are known. Call it before the first client is created. It blocks for at most {@link Log#TIMEOUT}. */
    void connect() {
        if (members.isEmpty()) {
            await(refresh(admin(), (int) Log.TIMEOUT.toMillis()));
        }
    }

    /** Returns the {@link System#nanoTime} at which a broker was last seen to leave. It does not block, and regular calls keep it current. */
    long lastDepartureAt() {
        long now = System.nanoTime();
        long due = nextRefreshAt.get();
        Admin client = admin;
        if (now - due >= 0 && client != null && nextRefreshAt.compareAndSet(due, now + REFRESH_INTERVAL.toNanos())) {
            KafkaFuture<?> unused = refresh(client, REQUEST_TIMEOUT_MILLIS);
            if (maxMembers.get() > 1 && now - nextConnectAt >= 0) {
                nextConnectAt = now + CONNECT_INTERVAL_NANOS;
                // This request goes to every broker, needs no permission and has an empty answer. Only its connections
                // matter.
                client.listTransactions(new ListTransactionsOptions()
                        .filterProducerIds(List.of(Long.MAX_VALUE))
                        .timeoutMs(REQUEST_TIMEOUT_MILLIS));
            }
        }
        return lastDepartureAt;
    }

    /** Returns whether a broker has left after the given {@link System#nanoTime}. It does not block. */
    boolean hasOneLeftSince(long nanoTime) {
        return lastDepartureAt() - nanoTime > 0;
    }

    /** Returns the highest number of brokers that the cluster was seen to have. */
    int maxMembers() {
        return maxMembers.get();
    }

    boolean isMember(Node broker) {
        return members.stream().anyMatch(member -> member.id() == broker.id());
    }

    /** Returns the addresses for a new client to start from. It is empty for a single broker, and if the members are not known now. */
    Optional<String> bootstrapServers() {
        return maxMembers.get() > 1 && System.nanoTime() - refreshedAt < Log.TIMEOUT.toNanos()
                ? Optional.of(members.stream()
                        .map(member -> (member.host().contains(":") ? "[" + member.host() + "]" : member.host()) + ":"
                                + member.port())
                        .collect(Collectors.joining(",")))
                : Optional.empty();
    }

    @Override
    public synchronized void close() {
        Optional.ofNullable(admin).ifPresent(client -> client.close(Duration.ZERO));
    }

    private KafkaFuture<List<Node>> refresh(Admin client, int timeoutMillis) {
        return client.describeCluster(new DescribeClusterOptions().timeoutMs(timeoutMillis))
                .nodes()
                .thenApply(this::update);
    }

    /** Runs on the admin client's thread. It takes no lock, because {@link #close} waits for that thread. */
    private List<Node> update(Collection<Node> answer) {
        if (answer.isEmpty()) {
            throw new KafkaException("the cluster has no broker that is ready");
        }
        List<Node> before = members;
        members = List.copyOf(answer);
        refreshedAt = System.nanoTime();
        maxMembers.accumulateAndGet(answer.size(), Math::max);
        if (!before.stream().allMatch(this::isMember)) {
            lastDepartureAt = refreshedAt;
        }
        return members;
    }
}
