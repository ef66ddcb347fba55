package dev.serai.engine.nats;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Inlet;
import dev.serai.resource.EndpointUri;
import io.nats.client.Connection;
import java.util.concurrent.TimeoutException;
import org.apache.camel.CamelContext;
import org.apache.camel.Processor;
import org.apache.camel.component.nats.NatsConsumer;
import org.apache.camel.component.nats.NatsEndpoint;
import org.jspecify.annotations.Nullable;

/** Core NATS through Camel's consumer, on a connection that reports what a slow reader loses. */
final class NatsInlet extends Inlet {
    private final Nats nats;
    private @Nullable Connection subscribed;

    NatsInlet(EndpointUri uri, CamelContext context) {
        super(uri, context);
        nats = new Nats(uri, context);
    }

    /** Camel subscribes on another thread, and only logs a failure there. */
    @Override
    public void start(Processor processor) throws Exception {
        Connection connection = nats.call(open -> open);
        subscribed = connection;
        ((NatsEndpoint) endpoint()).getConfiguration().setConnection(connection);
        super.start(processor);
        long deadline = System.nanoTime() + Nats.TIMEOUT.toNanos();
        do {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("the subscription did not start");
            }
            connection.flush(Nats.TIMEOUT);
        } while (!((NatsConsumer) requireNonNull(consumer())).isActive());
        connection.flush(Nats.TIMEOUT);
    }

    @Override
    public void check() {
        if (requireNonNull(subscribed).getStatus() == Connection.Status.CLOSED) {
            throw new IllegalStateException("the connection to NATS has broken");
        }
    }

    @Override
    public void close() {
        try {
            super.close();
        } finally {
            nats.close();
        }
    }
}
