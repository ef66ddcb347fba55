package dev.serai.engine.nats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;

import dev.serai.config.model.EndpointUri;
import dev.serai.engine.FeedSource;
import dev.serai.event.Header;
import dev.serai.event.RawRecord;
import dev.serai.json.SafeText;
import io.nats.client.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.component.nats.NatsConfiguration;
import org.apache.camel.component.nats.NatsConsumer;
import org.apache.camel.component.nats.NatsEndpoint;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a feed from core NATS with Camel's consumer, on a connection that logs when a slow consumer loses messages. */
final class NatsFeedSource extends FeedSource {
    /** Matches the lines of a malformed header block that hold a sender's credentials. A feed never stores credentials. */
    private static final Pattern CREDENTIALS = Pattern.compile("(?i)(authorization|cookie)[ \\t]*+:[^\\r\\n]*+");

    private static final Logger LOG = LoggerFactory.getLogger(NatsFeedSource.class);

    private final NatsConnection nats;
    private @Nullable Connection subscribedConnection;
    private @Nullable Processor processor;

    NatsFeedSource(EndpointUri uri, CamelContext context) {
        super(uri, context);
        nats = new NatsConnection(uri, context);
    }

    /** Waits until the subscription is active, because Camel subscribes on another thread and only logs a failure there. */
    @Override
    public void start(Processor processor) throws Exception {
        Connection connection = nats.call(open -> open);
        subscribedConnection = connection;
        this.processor = processor;
        NatsConfiguration configuration = ((NatsEndpoint) endpoint()).getConfiguration();
        configuration.setConnection(connection);
        // Camel's consumer would otherwise fail to stop once its connection has broken.
        configuration.setFlushConnection(false);
        super.start(processor);
        long deadline = System.nanoTime() + NatsConnection.TIMEOUT.toNanos();
        do {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("the subscription did not start");
            }
            NatsConnection.flush(connection);
        } while (!((NatsConsumer) requireNonNull(consumer())).isActive());
        NatsConnection.flush(connection);
    }

    /**
     * Restores the original headers. Camel's message holds a repeated header as a list, and an unusual block as one encoded
     * header.
     */
    @Override
    public List<SourceRecord> read(Exchange exchange, int maxBytes) {
        Message message = exchange.getMessage();
        List<Header> headers = new ArrayList<>();
        message.getHeaders().forEach((name, values) -> {
            for (Object value : values instanceof List<?> repeated ? repeated : singletonList(values)) {
                if (value instanceof String text) {
                    HeaderBlocks.addDecoded(headers, name, text);
                }
            }
        });
        headers.replaceAll(NatsFeedSource::withoutCredentials);
        headers.forEach(header -> message.setHeader(header.name(), header.value()));
        SourceRecord sourceRecord = super.read(exchange, maxBytes).get(0);
        RawRecord raw = sourceRecord.raw();
        Set<String> keptNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        raw.headers().forEach(header -> keptNames.add(header.name()));
        headers.removeIf(header -> !keptNames.contains(header.name()));
        return List.of(
                new SourceRecord(sourceRecord.origin(), new RawRecord(raw.binding(), headers, raw.key(), raw.body())));
    }

    private static Header withoutCredentials(Header header) {
        if (!header.name().equals(HeaderBlocks.MALFORMED_HEADER)) {
            return header;
        }
        String block = new String(requireNonNull(header.value()), ISO_8859_1);
        return new Header(
                header.name(), CREDENTIALS.matcher(block).replaceAll("$1:").getBytes(ISO_8859_1));
    }

    /** Subscribes again when the connection has been replaced. A new source would not know the cluster's other servers. */
    @Override
    public void check() {
        if (!nats.call(open -> open).equals(subscribedConnection)) {
            LOG.warn(
                    "{}: the connection was replaced. Core NATS keeps no messages, so those of the meantime are lost.",
                    uri);
            ServiceHelper.stopAndShutdownService(consumer());
            try {
                start(requireNonNull(processor));
            } catch (Exception e) {
                throw new IllegalStateException(SafeText.of(e), e);
            }
        }
    }

    @Override
    public void probe() throws InterruptedException {
        try {
            NatsConnection.flush(requireNonNull(subscribedConnection));
        } catch (TimeoutException withoutMessage) {
            throw new IllegalStateException("the server does not answer");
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
