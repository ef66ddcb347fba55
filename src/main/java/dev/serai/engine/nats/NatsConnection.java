package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import dev.serai.concurrent.Threads;
import dev.serai.config.model.EndpointUri;
import dev.serai.engine.AppendException;
import dev.serai.engine.Log;
import dev.serai.json.SafeText;
import io.nats.client.Connection;
import io.nats.client.Consumer;
import io.nats.client.ErrorListener;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamOptions;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import org.apache.camel.CamelContext;
import org.apache.camel.component.nats.NatsConfiguration;
import org.apache.camel.component.nats.NatsEndpoint;
import org.apache.camel.support.ResourceHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connection for one address. It is replaced when it is next needed, if it has broken or its server is frozen or cut off from
 * its cluster. The client's own reconnection is turned off, because it gives up after two minutes and until then queues requests
 * that it sends at an unknown later time. Thread-safe.
 */
final class NatsConnection implements AutoCloseable {
    @FunctionalInterface
    interface Work<T> {
        T run(Connection connection) throws IOException, JetStreamApiException, InterruptedException, TimeoutException;
    }

    /** The error code of a server that has no leader for the stream or for the cluster. */
    static final int NO_LEADER_CODE = 10008;

    static final Duration TIMEOUT = Log.TIMEOUT.dividedBy(2);
    static final JetStreamOptions JETSTREAM_OPTIONS =
            JetStreamOptions.builder().requestTimeout(TIMEOUT).build();

    private static final Logger LOG = LoggerFactory.getLogger(NatsConnection.class);

    /** The server adds a reply subject to a control line that may already be as long as its {@code max_control_line}. */
    private static final int MAX_CONTROL_LINE = 128 << 10;

    private static final long RECONNECT_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    final ConnectionHealth health = new ConnectionHealth();

    private final ClusterServers servers = new ClusterServers();
    private final EndpointUri uri;
    private final CamelContext context;
    private final NatsConfiguration configuration;
    private @Nullable Connection current;
    private @Nullable IOException connectFailure;
    private long connectFailedAt;
    private boolean closed;

    NatsConnection(EndpointUri uri, CamelContext context) {
        this.uri = uri;
        this.context = context;
        // With Camel's default of two minutes between pings, a silent connection would stay in use for six minutes.
        this.configuration = ((NatsEndpoint) uri.withPath("serai")
                        .withDefault("pingInterval", "5000")
                        .create(context))
                .getConfiguration();
        if (configuration.getServers() == null && configuration.getConnection() == null) {
            throw new IllegalArgumentException("names no server; write it like nats:orders?servers=127.0.0.1:4222");
        }
    }

    static JetStreamManagement management(Connection connection) throws IOException {
        return connection.jetStreamManagement(JETSTREAM_OPTIONS);
    }

    /**
     * Waits until the server has read everything that was sent on the connection. The client's own flush also returns without an answer,
     * if the connection has broken or too many pings are unanswered. Only one thread at a time may flush a connection.
     */
    static void flush(Connection connection) throws TimeoutException, InterruptedException {
        long flushes = connection.getStatistics().getFlushCounter();
        connection.flush(TIMEOUT);
        if (connection.getStatistics().getFlushCounter() == flushes
                || connection.getStatus() != Connection.Status.CONNECTED) {
            throw new TimeoutException("the server does not answer");
        }
    }

    /** Runs {@code work} on the connection, and rethrows its checked exceptions as {@link IllegalStateException}. */
    <T> T call(Work<T> work) {
        long startedAt = System.nanoTime();
        try {
            return work.run(connection());
        } catch (IOException | JetStreamApiException | TimeoutException e) {
            if (!(e instanceof JetStreamApiException refusal) || refusal.getApiErrorCode() == NO_LEADER_CODE) {
                health.failed(startedAt);
            }
            throw new IllegalStateException(SafeText.of(e), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Returns the connection. If NATS is unreachable, throws an {@link AppendException} that says that nothing was stored. */
    Connection connectionForAppend() {
        try {
            return call(connection -> connection);
        } catch (RuntimeException e) {
            throw AppendException.unreachable("NATS", e);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (current != null) {
            close(current);
        }
    }

    /** Returns the connection, after replacing it if that is needed. */
    synchronized Connection connection() throws IOException, InterruptedException {
        Connection before = current;
        if (before != null) {
            servers.learnFrom(before);
        }
        if (before == null || before.getStatus() != Connection.Status.CONNECTED) {
            reconnect();
        } else if (before.getServerInfo().getCluster() != null
                && (health.isUnusable() || servers.isInMinority(before))) {
            leaveServer(before);
        }
        return requireNonNull(current);
    }

    /** Moves to another server of the cluster. If there is no better one, the connection stays as it is. */
    private void leaveServer(Connection before) throws InterruptedException {
        try {
            Connection next = connect();
            if (isSameServer(next, before)) {
                // The address in the options and an advertised address may name the same server.
                next.close();
                next = connect();
            }
            if (health.isUnusable() || ClusterServers.reachableCount(next) > ClusterServers.reachableCount(before)) {
                LOG.info("{}: moves from the server {} to {}", uri, serverName(before), serverName(next));
                use(next);
                closeInBackground(before);
                return;
            }
            next.close();
        } catch (IOException e) {
            LOG.debug("{}: no other server can be reached", uri, e);
        }
        servers.acceptAsComplete(before);
        health.succeeded();
    }

    private void use(Connection connection) {
        current = connection;
        servers.learnFrom(connection);
        health.succeeded();
    }

    private static boolean isSameServer(Connection one, Connection other) {
        return one.getServerInfo().getServerId().equals(other.getServerInfo().getServerId());
    }

    private static String serverName(Connection connection) {
        return SafeText.of(connection.getServerInfo().getServerName(), 100);
    }

    /** Closing waits for the client's writer thread, which a frozen server can block. */
    private static void closeInBackground(Connection connection) {
        Threads.named("serai-nats-close").newThread(() -> close(connection)).start();
    }

    private static void close(Connection connection) {
        try {
            connection.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Connects again. During an outage, the callers that were waiting for the lock share the failure of one attempt. */
    private void reconnect() throws IOException, InterruptedException {
        if (connectFailure != null && System.nanoTime() - connectFailedAt < RECONNECT_INTERVAL_NANOS) {
            throw connectFailure;
        }
        try {
            use(connect());
        } catch (IOException e) {
            connectFailure = e;
            connectFailedAt = System.nanoTime();
            throw e;
        }
    }

    /** Returns the URL of the address's first server, including its credentials, with the host and port replaced. */
    private String withCredentials(String hostAndPort) {
        Connection hostConnection = configuration.getConnection();
        String first = hostConnection == null
                ? configuration.getServers().split(",", 2)[0]
                : hostConnection.getOptions().getServers().get(0).toString();
        return first.replaceFirst("[^@/]*$", Matcher.quoteReplacement(hostAndPort));
    }

    /**
     * Only the options of a host's own connection are used, because one message with unusual headers would kill that
     * connection's reader thread.
     */
    private Options.Builder configuredOptions() throws GeneralSecurityException {
        Connection hostConnection = configuration.getConnection();
        return hostConnection == null
                ? configuration.createOptions()
                : new Options.Builder(hostConnection.getOptions())
                        .pingInterval(Duration.ofMillis(configuration.getPingInterval()))
                        .connectionListener(null)
                        .statisticsCollector(null);
    }

    /** Connects as Camel's endpoint would. The endpoint's own method cannot be used, because it takes no error listener. */
    private Connection connect() throws IOException, InterruptedException {
        if (closed) {
            throw new IOException("the bus is stopping");
        }
        try {
            // With reportNoResponders, a request that nobody takes fails with a typed status, on which NatsWriter
            // relies.
            Options.Builder options = configuredOptions()
                    .dataPortType(HeaderEncodingPort.class.getName())
                    .maxControlLine(MAX_CONTROL_LINE)
                    .supportUTF8Subjects()
                    .noReconnect()
                    .reportNoResponders()
                    .connectionName("serai")
                    .errorListener(new LoggingErrorListener());
            options.servers(
                    servers.advertised().stream().map(this::withCredentials).toArray(String[]::new));
            if (configuration.getConnection() == null
                    || configuration.getConnection().getOptions().getServerPool() == null) {
                options.serverPool(servers.newPool());
            }
            if (configuration.isSecure() && configuration.getSslContextParameters() != null) {
                options.sslContext(configuration.getSslContextParameters().createSSLContext(context));
            }
            if (configuration.getCredentialsFilePath() != null) {
                try (InputStream file = ResourceHelper.resolveMandatoryResourceAsInputStream(
                        context, configuration.getCredentialsFilePath())) {
                    options.authHandler(Nats.staticCredentials(file.readAllBytes()));
                }
            }
            return Nats.connect(options.build());
        } catch (GeneralSecurityException e) {
            throw new IOException(e);
        }
    }

    private final class LoggingErrorListener implements ErrorListener {
        @Override
        public void errorOccurred(Connection connection, String error) {
            LOG.warn("{}: the server reports {}", uri, SafeText.of(error, 200));
        }

        @Override
        public void exceptionOccurred(Connection connection, Exception failure) {
            LOG.debug("{}: the connection failed", uri, failure);
        }

        @Override
        public void slowConsumerDetected(Connection connection, Consumer consumer) {
            LOG.error("{}: messages arrive faster than they can be stored, and some are lost. Use JetStream.", uri);
        }
    }
}
