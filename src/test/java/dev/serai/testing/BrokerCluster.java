package dev.serai.testing;

import java.util.List;

/**
 * A replicated broker on loopback, which survives the failure of any single node. Its logs have a replica on every node that can hold
 * one. The methods of {@link Broker} that stop and start apply to all nodes.
 */
public interface BrokerCluster extends Broker {
    /** One server of the cluster. It keeps its ports and its data across a restart. */
    interface Node {
        /** Sends SIGKILL. */
        void kill();

        void start();

        /** Sends SIGSTOP, so that the node's connections stay open and unanswered. */
        void freeze();

        void thaw();

        /** Partitions the network between this node and the other nodes. Clients can still reach it. */
        void isolate();

        void reconnect();
    }

    List<Node> nodes();

    /** Returns the proxies through which the clients of {@link #engine} reach the nodes. This class's own clients may bypass them. */
    List<TcpProxy> clientProxies();

    /** Returns the node that now leads the log's first partition. */
    Node leader(String log);

    /** Moves the leadership of the log to another node in the way that an operator would, and returns once it has moved. */
    void failOver(String log);

    /**
     * Elects a leader for the log that lacks the records which were confirmed while {@code write} ran, and returns once all nodes run
     * again. Returns false, and does nothing, if the broker's protocol allows no such election.
     */
    boolean electUncleanly(String log, Runnable write);

    /** Waits until the broker itself has recovered: every partition of the log has a leader that accepts writes. A node may be down. */
    void awaitAvailable(String log);

    /** Waits until every node has caught up, so that the cluster again survives the failure of any one of them. */
    void awaitInSync(String log);
}
