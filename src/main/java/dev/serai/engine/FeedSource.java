package dev.serai.engine;

import static java.util.Objects.requireNonNullElse;

import dev.serai.config.model.EndpointUri;
import dev.serai.event.CamelMessages;
import dev.serai.event.RawRecord;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** Reads a feed's source with Camel's own consumer. A broker's subclass refines how it connects, reads and acknowledges. */
public class FeedSource implements AutoCloseable {
    /**
     * One record from a source.
     *
     * @param origin identifies the record in its source, and stays the same when the source redelivers the record
     */
    public record SourceRecord(String origin, RawRecord raw) {}

    protected final EndpointUri uri;
    private final CamelContext context;
    private @Nullable Endpoint endpoint;
    private org.apache.camel.@Nullable Consumer consumer;

    public FeedSource(EndpointUri uri, CamelContext context) {
        this.uri = uri;
        this.context = context;
    }

    /** Returns the source's Camel endpoint, without connecting to it. */
    public Endpoint endpoint() {
        if (endpoint == null) {
            endpoint = uri.create(context);
        }
        return endpoint;
    }

    /** Starts the consumer, and returns once it is listening. The caller must close this source even if the start fails. */
    public void start(Processor processor) throws Exception {
        ServiceHelper.startService(endpoint().getComponent(), endpoint());
        consumer = endpoint().createConsumer(processor);
        ServiceHelper.startService(consumer);
    }

    /**
     * Returns the records in an exchange. Throws if a message is larger than {@code maxBytes}, which leaves the message in
     * its source.
     */
    public List<SourceRecord> read(Exchange exchange, int maxBytes) {
        Message message = exchange.getMessage();
        String origin =
                requireNonNullElse(message.getHeader("CamelAwsSqsMessageId", String.class), message.getMessageId());
        return List.of(new SourceRecord(origin, CamelMessages.foreign(message, "MessageGroupId", maxBytes)));
    }

    /** Returns whether {@link #acknowledge} must run on the consumer thread that delivered the exchange. */
    public boolean acknowledgesInPlace() {
        return false;
    }

    /** Tells the source that all of an exchange's records are settled, if completing the exchange does not already do so. */
    public void acknowledge(Exchange exchange) {}

    /** Throws if the consumer has failed for good, so that the caller starts a new source. */
    public void check() {}

    /**
     * Throws if the source does not deliver now. It is called every few seconds once the source has started, on another thread than the
     * other methods, and may block.
     */
    public void probe() throws Exception {
        if (consumer instanceof ScheduledPollConsumer polling && polling.getErrorCounter() > 0) {
            throw new IllegalStateException("its last poll has failed, and the bus's log says why");
        }
    }

    /** Stops receiving messages. Messages that were already received can still be acknowledged. */
    public void suspend() {
        ServiceHelper.suspendService(consumer);
    }

    @Override
    public void close() {
        ServiceHelper.stopAndShutdownServices(consumer, endpoint);
    }

    protected final org.apache.camel.@Nullable Consumer consumer() {
        return consumer;
    }
}
