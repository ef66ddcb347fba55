package dev.serai.delivery;

import dev.serai.delivery.policy.FairSharePool;
import dev.serai.subscriber.DeliveryTarget;
import dev.serai.subscriber.Subscriber;
import org.jspecify.annotations.Nullable;

/** One call of a subscriber, from its start until the reply. It holds a permit of the concurrency, and a connection or a thread. */
final class SubscriberRequest {
    final long sequence;

    /** The loop's time when the request began. */
    final long startedAt;

    private final ResourceAccounts accounts;
    private FairSharePool.@Nullable Group connection;
    private FairSharePool.@Nullable Group thread;

    /** Takes what the target needs. The caller must have asked {@link #awaitResources}. */
    SubscriberRequest(long sequence, long startedAt, DeliveryTarget target, ResourceAccounts accounts) {
        this.sequence = sequence;
        this.startedAt = startedAt;
        this.accounts = accounts;
        connection = needsConnection(target) ? accounts.connections.acquire(1, null) : null;
        thread = needsThread(target) ? accounts.threads.acquire(1, null) : null;
    }

    /** Returns whether a request must wait for a connection or a thread. A subscription that holds none is woken when it may begin. */
    static boolean awaitResources(DeliveryTarget target, ResourceAccounts accounts) {
        return (needsConnection(target) && await(accounts.connections))
                || (needsThread(target) && await(accounts.threads));
    }

    void releaseThread() {
        if (thread != null) {
            accounts.threads.release(thread, 1, null);
            thread = null;
        }
    }

    void release() {
        releaseThread();
        if (connection != null) {
            accounts.connections.release(connection, 1, null);
            connection = null;
        }
    }

    private static boolean await(FairSharePool.Account account) {
        boolean refused = !account.mayAcquire(1, null, account.isUnused());
        if (refused && account.isUnused()) {
            account.await(1);
        }
        return refused;
    }

    private static boolean needsConnection(DeliveryTarget target) {
        return target.subscriber().resource() == Subscriber.Resource.CONNECTION || target.webhook() != null;
    }

    private static boolean needsThread(DeliveryTarget target) {
        return target.subscriber().resource() == Subscriber.Resource.THREAD;
    }
}
